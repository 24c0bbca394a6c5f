import { EventEmitter } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { backOffMs } from '../../dist/apps/runner/src/connection/back-off.js';

const FACTS = { version: '0', platform: 'linux-x64', freeFormCommands: true, sandboxed: false, network: true };

/** All that an idle runner does: it greets, lists a project of its own name, answers pings, and redials with patience. */
export function idleRunner(url, token, clientId) {
  const runner = new EventEmitter();
  const options = { headers: { authorization: `Bearer ${token}` }, handshakeTimeout: 10_000 };
  const projects = [{ id: clientId, name: clientId, root: `/${clientId}`, allowPatch: true }];
  const hello = {
    type: 'hello',
    protocol: 1,
    clientId,
    instanceId: clientId,
    startedAt: 0,
    redial: false,
    facts: FACTS,
  };
  let [failures, isStopped, socket] = [0, false, undefined];
  const dial = () => {
    if (isStopped) return;
    socket = new WebSocket(`${url.replace('http', 'ws')}/api/agents/ws`, options);
    socket.on('open', () => socket.send(JSON.stringify(hello)));
    socket.on('error', () => undefined).on('close', () => setTimeout(backOffMs(failures++)).then(dial));
    socket.on('message', (frame) => {
      const { type, id } = JSON.parse(frame);
      if (type !== 'ready') return socket.send(JSON.stringify({ type: 'result', id, output: projects }));
      failures = 0;
      runner.emit('ready');
    });
  };
  dial();
  const stop = () => {
    isStopped = true;
    socket.terminate();
  };
  return Object.assign(runner, { stop });
}
