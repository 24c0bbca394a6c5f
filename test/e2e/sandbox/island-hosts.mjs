// The hosts of a network with no way out. It runs in that network, and notes in `log` whatever reaches them.
import { createSocket } from 'node:dgram';
import { appendFileSync, readFileSync } from 'node:fs';
import * as http from 'node:http';
import * as https from 'node:https';
import { connect, createServer } from 'node:net';

const [address, serverPort, token] = process.argv.slice(2);
const note = (line) => appendFileSync('log', `${line}\n`);
const join = (near, far) => {
  near.on('error', () => far.destroy()).pipe(far);
  far.on('error', () => near.destroy()).pipe(near);
};

function serve({ method, url, headers: { host, authorization } }, response) {
  const isSigned = authorization === `Bearer ${token}`;
  note(`${method} ${host}${url}${isSigned ? ' signed' : ''}`);
  if (host.startsWith('packages.') && !isSigned) return response.writeHead(401).end();
  if (url.endsWith('.tgz')) return response.end(readFileSync('left-1.0.0.tgz'));
  if (!url.endsWith('left')) return response.end(`This is ${host}.`);
  const versions = {
    '1.0.0': { name: 'left', version: '1.0.0', dist: { tarball: `https://${host}${url}/-/left.tgz` } },
  };
  response.end(JSON.stringify({ name: 'left', 'dist-tags': { latest: '1.0.0' }, versions }));
}

function tunnel({ url, headers }, socket) {
  const login = Buffer.from(headers['proxy-authorization']?.slice(6) ?? '', 'base64').toString();
  if (login !== `staff:${token}`) return socket.end('HTTP/1.1 407 Who is it\r\n\r\n');
  note(`CONNECT ${url}`);
  socket.write('HTTP/1.1 200 OK\r\n\r\n');
  join(socket, connect(443, address));
}

const greet = (socket) => socket.end(`database at ${socket.localAddress}\n`);
const tls = { key: readFileSync('key.pem'), cert: readFileSync('cert.pem') };
https.createServer(tls, serve).listen(443, address);
https.createServer(tls, serve).on('connect', tunnel).listen(3129, address);
http.createServer(serve).listen(80, address);
for (const host of [address, '127.0.0.1']) {
  createServer(greet).listen(5432, host);
  http.createServer(serve).on('connect', tunnel).listen(3128, host);
}
createSocket('udp4')
  .on('message', () => note('a lookup'))
  .bind(53, address);
// The runner reaches the test's server through a file, which needs no network.
createServer((socket) => join(socket, connect('server.sock'))).listen(serverPort, '127.0.0.1', () => console.log('Up'));
process.stdin.on('end', () => process.exit()).resume();
