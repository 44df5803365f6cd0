// Arguments: a scenario's name, its parameters as JSON, the client count, and a duration in
// milliseconds. Warms up for that duration, measures for that duration, and prints: request count,
// elapsed seconds, CPU seconds, the p50, p99 and maximum latency in seconds, and backend call count.
import { createHistogram } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import DataLoader from 'dataloader';

// These equal the constants of Dataset.java and CallPattern.java.
const STRIDE = 30011;
const CHUNK_SIZE = 25;
const ROW_LATENCY_MILLIS = 1;
const CALL_LATENCY_MILLIS = 5;

let callCount = 0;

const range = (length) => Array.from({ length }, (_, index) => index);

function verifyValues(keys, values, offset) {
  if (!keys.every((key, i) => values[i] === key + offset)) throw new Error('Wrong result');
}

async function fetchInMemory(keys) {
  callCount++;
  const rows = new Map();
  for (const key of keys) rows.set(key, key + STRIDE);
  return keys.map((key) => rows.get(key));
}

function createInMemoryRequest({ keyCount }, loadKeys) {
  const keys = range(keyCount).map((index) => (index * 7919) % STRIDE);
  return async () => verifyValues(keys, await loadKeys(new DataLoader(fetchInMemory), keys), STRIDE);
}

function createLevelLoader(delivery) {
  const fetchKeys = async (keys) => {
    callCount++;
    if (delivery === 'STREAMED') {
      // DataLoader resolves each load with its element, so an element may itself be a promise.
      let previousRow = Promise.resolve();
      return keys.map((key) => (previousRow = previousRow.then(() => sleep(ROW_LATENCY_MILLIS, key))));
    }
    const extraMillis = delivery === 'CHUNKED' ? (Math.floor(keys[0] / CHUNK_SIZE) % 8) * 3 : 0;
    return sleep(CALL_LATENCY_MILLIS + extraMillis, keys);
  };
  return new DataLoader(fetchKeys, { maxBatchSize: delivery === 'CHUNKED' ? CHUNK_SIZE : Infinity });
}

async function runCallPattern(pattern) {
  const items = range(pattern.itemCount);
  const loaders = range(pattern.levelCount).map((level) => {
    const loader = createLevelLoader(level === 0 ? pattern.firstLevel : 'WHOLE');
    for (const item of items) if (pattern.halfPrimed && (item >> level) & 1) loader.prime(item, item);
    return loader;
  });
  const values = await Promise.all(
    items.map(async (item) => {
      const delayMillis = pattern.startDelayMillis + item * pattern.startDelayStepMillis;
      if (delayMillis > 0) await sleep(delayMillis);
      let value = item;
      for (const loader of loaders) value = await loader.load(value);
      return value;
    }),
  );
  verifyValues(items, values, 0);
}

const requestFactories = {
  loadMany: (parameters) => createInMemoryRequest(parameters, (loader, keys) => loader.loadMany(keys)),
  load: (parameters) =>
    createInMemoryRequest(parameters, (loader, keys) =>
      Promise.all(keys.map(async (key) => await loader.load(key))),
    ),
  callPattern: (pattern) => () => runCallPattern(pattern),
};

const [scenario, parameters, clientCount, durationMillis] = process.argv.slice(1);
const sendRequest = requestFactories[scenario](JSON.parse(parameters));

async function measureIteration() {
  callCount = 0;
  const latencyNanos = createHistogram();
  const initialCpu = process.cpuUsage();
  const startMillis = performance.now();
  const runClient = async () => {
    do {
      const startNanos = process.hrtime.bigint();
      await sendRequest();
      latencyNanos.record(process.hrtime.bigint() - startNanos);
    } while (performance.now() - startMillis < Number(durationMillis));
  };
  await Promise.all(range(Number(clientCount)).map(runClient));
  const { user, system } = process.cpuUsage(initialCpu);
  return [
    latencyNanos.count,
    (performance.now() - startMillis) / 1e3,
    (user + system) / 1e6,
    ...[50, 99, 100].map((percentile) => latencyNanos.percentile(percentile) / 1e9),
    callCount,
  ];
}

await measureIteration();
console.log((await measureIteration()).join(' '));
