// Compiled code, a worker thread, the thread pool, a child process and a stack overflow.
const { execFileSync } = require('child_process');
const { pbkdf2 } = require('crypto');
const { once } = require('events');
const { promisify } = require('util');
const { Worker, isMainThread, parentPort } = require('worker_threads');

const fibonacci = (n) => (n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2));

async function main() {
  console.log(fibonacci(32), await once(new Worker(__filename), 'message'));
  console.log((await promisify(pbkdf2)('word', 'salt', 20000, 8, 'sha256')).toString('hex'));
  console.log(execFileSync('echo', ['child']).toString());
  try {
    fibonacci(Infinity);
  } catch (error) {
    console.log(error.name);
  }
  console.log('finished');
  process.exitCode = 2;
}

if (isMainThread) main();
else parentPort.postMessage(fibonacci(30));
