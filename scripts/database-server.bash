# The life cycle of a temporary database server, shared by with-postgres and with-mariadb.
# Sourced, not executed.

fail() {
  echo "${0##*/}: $1" >&2
  exit 1
}

# Prints the first argument that is an executable file. Returns 1 if there is none.
find_executable() {
  local path
  for path in "$@"; do
    if [[ -f $path && -x $path ]]; then
      echo "$path"
      return
    fi
  done
  return 1
}

# Creates a directory that is deleted, after the server has stopped, when the script exits.
#   $1  the account that runs the server if the script runs as root, which both servers reject
#   $2  the server's pid file, relative to the directory
# Sets server_directory, password, and as_owner: the command prefix that switches to that account.
create_server_directory() {
  local owner=$1
  server_directory=$(mktemp -d -t "batten-${0##*/with-}.XXXXXX")
  pid_file=$server_directory/$2
  trap delete_server EXIT
  trap 'exit 129' HUP
  trap 'exit 130' INT
  trap 'exit 143' TERM

  password=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
  as_owner=(env)
  if ((EUID == 0)); then
    id "$owner" &>/dev/null || owner=nobody
    chown "$owner" "$server_directory"
    as_owner=(setpriv --reuid="$owner" --regid="$(id -g "$owner")" --clear-groups)
  fi
}

delete_server() {
  if [[ -f $pid_file ]]; then "$server_directory/ctl" stop || true; fi
  rm -rf "$server_directory"
}

# Writes standard input to the file $1 of the server directory, readable by the server's account.
write_server_file() {
  "${as_owner[@]}" tee "$server_directory/$1" >/dev/null
}

# Starts the server on a free loopback port, and sets port. Writes $server_directory/ctl, an
# executable that runs the caller's start_server or stop_server function in the server directory.
# Those functions may read port, as_owner, pid_file and the variables whose names are passed here.
start_on_free_port() {
  local attempt
  # Binding is the only test of a port that has no race. The candidates are below the ephemeral
  # range, so that no client socket takes the port between a stop and a start.
  for attempt in {1..10}; do
    port=$((20000 + RANDOM % 12000))
    cat >"$server_directory/ctl" <<SCRIPT
#!/usr/bin/env bash
$(declare -p port as_owner pid_file "$@")
$(declare -f start_server stop_server)
cd $(printf %q "$server_directory") || exit
case \${1-} in
  start) start_server ;;
  stop) stop_server ;;
  *) echo "Usage: \$0 stop|start" >&2; exit 2 ;;
esac
SCRIPT
    chmod +x "$server_directory/ctl"
    "$server_directory/ctl" start 2>/dev/null && return
  done
  fail "the server did not start in $attempt attempts: $(tail -n 5 "$server_directory/server.log")"
}

(($#)) || fail "no command given. Usage: scripts/${0##*/} <command> [argument...]"
