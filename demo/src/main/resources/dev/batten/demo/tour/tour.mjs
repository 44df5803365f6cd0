// The JavaScript side of the tour, which prints each program and the two comments that end it.
// "npm install-test" checks those comments.
import assert from 'node:assert/strict';
import DataLoader from 'dataloader';

let calls, users, teams, empty, slow;

const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));
const newPrefixFunction = kind => async ids => ids.map(id => `${kind} ${id}`);

function createLoader(name, fetch, options) {
  return new DataLoader(ids => {
    calls.push(`${name}(${ids.length})`);
    return fetch(ids);
  }, options);
}

const programs = {
  async oneTick() {
    const a = users.load(1), b = users.load(2), c = users.load(3);
    return [await a, await b, await c];
    // calls: users(3)
    // result: [user 1, user 2, user 3]
  },

  async promiseAll() {
    return Promise.all([1, 2, 3].map(id => users.load(id)));
    // calls: users(3)
    // result: [user 1, user 2, user 3]
  },

  async awaitLoop() {
    const names = [];
    for (let id = 1; id <= 3; id++) names.push(await users.load(id));
    return names;
    // calls: users(1), users(1), users(1)
    // result: [user 1, user 2, user 3]
  },

  async neverAwaited() {
    users.load(1);
    return 'done';
    // calls: users(1)
    // result: done
  },

  async taskNeverAwaited() {
    let loaded = false;
    queueMicrotask(async () => { loaded = await users.load(1); });
    return loaded ? 'done' : 'done, before the task';
    // calls: users(1)
    // result: done, before the task
  },

  async cacheHit() {
    users.prime(1, 'cached user');
    users.load(2);
    return `${await users.load(1)}, after ${calls.length} call`;
    // calls: users(1)
    // result: cached user, after 1 call
  },

  async siblingFields() {
    const author = async post => `${await users.load(post)} of ${await teams.load(post % 2)}`;
    const editor = post => users.load(post + 10);
    const posts = [1, 2, 3].map(post => Promise.all([author(post), editor(post)]));
    return (await Promise.all(posts))[0].join(' with ');
    // calls: users(6), teams(2)
    // result: user 1 of team 1 with user 11
  },

  async sleepFirst() {
    const ids = [...Array(100).keys()];
    const names = await Promise.all(ids.map(id => sleep(10).then(() => users.load(id))));
    return `${names.length} users`;
    // calls: 100 times users(1)
    // result: 100 users
  },

  async checkpoint() {
    const early = users.load(1);
    const late = Promise.resolve().then(() => null).then(() => users.load(2));
    return [await early, await late];
    // calls: users(2)
    // result: [user 1, user 2]
  },

  async grace() {
    const delayed = createLoader('users', newPrefixFunction('user'), { batchScheduleFn: setImmediate });
    const late = new Promise(setImmediate).then(() => delayed.load(20));
    return Promise.all([delayed.load(1), late]);
    // calls: users(2)
    // result: [user 1, user 20]
  },

  async graceEnds() {
    const delayed = createLoader('users', newPrefixFunction('user'), { batchScheduleFn: setImmediate });
    const first = delayed.load(1);
    const blocked = first.then(() => delayed.load(2));
    return [await first, await blocked];
    // calls: users(1), users(1)
    // result: [user 1, user 2]
  },

  async linger() {
    const batchScheduleFn = send => setTimeout(send, 1000);
    const lingering = createLoader('users', newPrefixFunction('user'), { batchScheduleFn });
    return Promise.all([1, 20].map(id => sleep(id).then(() => lingering.load(id))));
    // calls: users(2)
    // result: [user 1, user 20]
  },

  async microtaskOrder() {
    const order = [];
    queueMicrotask(() => { order.push('A'); queueMicrotask(() => order.push('B')); });
    queueMicrotask(() => order.push('C'));
    await sleep(0);
    return order;
    // calls: no call
    // result: [A, C, B]
  },

  async busyTask() {
    let loaded = false;
    users.load(1).then(() => { loaded = true; });
    for (const end = Date.now() + 1000; !loaded && Date.now() < end; ) await null;
    return loaded ? 'loaded' : 'starved until the task ended';
    // calls: users(1)
    // result: starved until the task ended
  },

  async nestedScopes() {
    const members = await Promise.all([1, 2, 3].map(async team => {
      await teams.load(team);
      return Promise.all([users.load(10 * team), users.load(10 * team + 1)]);
    }));
    return `${members.flat().length} users`;
    // calls: teams(3), users(6)
    // result: 6 users
  },

  async failFast() {
    return Promise.all([slow.load(1), empty.load(1)]).catch(e => `failed: ${e.message}`);
    // calls: slow(1) and still running, empty(1)
    // result: failed: no such key
  },

  async race() {
    return Promise.any([slow.load(1), empty.load(1), users.load(1)]);
    // calls: slow(1) and still running, empty(1), users(1)
    // result: user 1
  },

  async timeout() {
    return Promise.race([slow.load(1), sleep(50).then(() => 'timed out')]);
    // calls: slow(1) and still running
    // result: timed out
  },
};

function describeCalls() {
  if (calls.length === 0) return 'no call';
  if (calls.length > 3 && new Set(calls).size === 1) return `${calls.length} times ${calls[0]}`;
  return calls.join(', ');
}

for (const [name, program] of Object.entries(programs)) {
  calls = [];
  users = createLoader('users', newPrefixFunction('user'));
  teams = createLoader('teams', newPrefixFunction('team'));
  empty = createLoader('empty', async ids => ids.map(() => new Error('no such key')));
  // A batch function gets no signal that it has no waiters left, so this one never ends.
  slow = createLoader('slow', () => new Promise(() => calls.push(`${calls.pop()} and still running`)));

  const result = await program();
  await sleep(0);

  const readComment = label => program.toString().match(`// ${label}: (.*)`)[1];
  assert.equal(describeCalls(), readComment('calls'));
  assert.equal(Array.isArray(result) ? `[${result.join(', ')}]` : result, readComment('result'));
  console.log(`ok ${name}`);
}
