// Runs MCP's own conformance suite against `farhand share`, for each generation of the protocol.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { fileURLToPath } from 'node:url';
import { folder, start } from '../bench/product.mjs';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
// The suite needs Node 22.
const NODE = here('../../.toolchains/node-22/bin/node');
const SUITE = here('../../.toolchains/conformance/node_modules/.bin/conformance');

const { port, token } = await start(['share', folder(), '--port', '0', '--data', folder(), '--no-commands']).then(
  ({ url, token }) => ({ port: new URL(url).port, token }),
);

// The suite cannot send a token. Every other header passes unchanged, Host and Origin included.
const withToken = createServer((incoming, outgoing) => {
  const { method, url: path, rawHeaders } = incoming;
  const headers = [...rawHeaders, 'authorization', `Bearer ${token}`];
  const onward = request({ host: '127.0.0.1', port, method, path, headers }, (answer) =>
    answer.pipe(outgoing.writeHead(answer.statusCode, answer.rawHeaders)),
  );
  incoming.pipe(onward.on('error', () => outgoing.destroy()));
});
await once(withToken.listen(0, '127.0.0.1'), 'listening');

let failed = false;
for (const revision of ['2025-11-25', '2026-07-28']) {
  const url = `http://127.0.0.1:${withToken.address().port}/mcp`;
  const options = ['--suite', 'all', '--spec-version', revision, '--expected-failures', here(`${revision}.yaml`)];
  const suite = spawn(NODE, [SUITE, 'server', '--url', url, ...options, ...process.argv.slice(2)], {
    stdio: 'inherit',
  });
  failed = (await once(suite, 'exit'))[0] !== 0 || failed;
}
process.exit(failed ? 1 : 0);
