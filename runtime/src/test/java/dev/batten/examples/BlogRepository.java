package dev.batten.examples;

import static java.util.stream.Collectors.toMap;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.LongStream;

/** An in-memory backend with users 1 to 100 in ten teams. Records the keys of each query. */
final class BlogRepository {
  record User(long id, String name, long teamId) {}

  record Team(long id, String name) {}

  record Post(long id, long authorId) {}

  final List<List<Long>> queries = new CopyOnWriteArrayList<>();

  static List<Post> createPosts(int count) {
    return LongStream.range(0, count).mapToObj(id -> new Post(id, id % 100 + 1)).toList();
  }

  List<User> findUserRows(List<Long> ids) {
    queries.add(List.copyOf(ids));
    return ids.stream()
        .filter(id -> id >= 1 && id <= 100)
        .map(id -> new User(id, "user " + id, id % 10))
        .toList();
  }

  Map<Long, User> findUsers(List<Long> ids) {
    return findUserRows(ids).stream().collect(toMap(User::id, user -> user));
  }

  Map<Long, Team> findTeams(List<Long> ids) {
    queries.add(List.copyOf(ids));
    return ids.stream().collect(toMap(id -> id, id -> new Team(id, "team " + id)));
  }

  List<Post> findPostsByAuthors(List<Long> ids) {
    queries.add(List.copyOf(ids));
    return createPosts(200).stream().filter(post -> ids.contains(post.authorId())).toList();
  }

  List<Integer> getQuerySizes() {
    return queries.stream().map(List::size).toList();
  }
}
