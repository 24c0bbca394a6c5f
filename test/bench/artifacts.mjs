// Time and memory for the largest artifact, and for a search of one very long line. It reads /proc, so it needs Linux.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { client, folder, start } from './product.mjs';

const MIB = 2 ** 20;
const KEY = randomBytes(24).toString('hex');

const root = folder();
writeFileSync(join(root, 'large.bin'), Buffer.alloc(256 * MIB, randomBytes(4093)));
writeFileSync(join(root, 'min.js'), Buffer.alloc(128 * MIB, `${'x'.repeat(1000)}needle`));
const server = await start(['server', '--port', '0', '--data', folder()], { FARHAND_SHARED_KEY_ENABLED: 'true' });
const runner = await start(['connect', server.url, root, '--data', folder()], { FARHAND_KEY: KEY });
const { project } = runner;
const call = client(server.url, KEY);

const memory = ({ pid }, field) => readFileSync(`/proc/${pid}/status`, 'utf8').match(`${field}:\\s+(\\d+)`)[1] / 1024;

async function measure(name, work) {
  const before = [server, runner].map((part) => {
    // Resets the peak.
    writeFileSync(`/proc/${part.pid}/clear_refs`, '5');
    return memory(part, 'VmRSS');
  });
  const began = performance.now();
  await work();
  const seconds = ((performance.now() - began) / 1000).toFixed(1);
  const [onServer, onRunner] = [server, runner].map((part, at) => (memory(part, 'VmHWM') - before[at]).toFixed(0));
  console.log(`${name}: ${seconds} s, server +${onServer} MiB, runner +${onRunner} MiB`);
}

await measure('search a 128 MiB line', async () => {
  const { output } = await call('search_project_text', { project, pattern: 'needle', path: 'min.js' });
  assert.equal(output.matches.length, 1);
});
await measure('transfer 256 MiB', async () => {
  const route = { source_project: project, source_path: 'large.bin', destination_project: project };
  const transfer = () => call('transfer_project_artifact', { ...route, destination_path: 'copy.bin' });
  let result = await transfer();
  for (let more = 5; more > 0 && result.output.error_kind === 'timeout'; more--) result = await transfer();
  assert.ok(result.success, result.error);
});
await measure('download 256 MiB', async () => {
  const { output } = await call('inspect_project_artifact', { project, path: 'large.bin', action: 'export' });
  const sink = new Writable({ write: (_chunk, _encoding, done) => done() });
  await (await fetch(output.url)).body.pipeTo(Writable.toWeb(sink));
});
process.exit();
