// Loaded into each server that a test starts. It sits on the invoker, so it sees the results of every gateway and
// profile, and judges them by the schemas of the very server that made them.
import { appendFileSync } from 'node:fs';
import { ToolInvoker } from '../../dist/bundle/tooling.js';
import { judgeFollowUps } from './judge-follow-ups.mjs';

const report = new URL(import.meta.url).searchParams.get('report');
const { invoke } = ToolInvoker.prototype;

ToolInvoker.prototype.invoke = async function (name, ...rest) {
  const reply = await invoke.call(this, name, ...rest);
  for (const verdict of judgeFollowUps(JSON.parse(JSON.stringify(reply.result.output)), this.registry))
    appendFileSync(report, `${JSON.stringify({ from: name, ...verdict })}\n`);
  return reply;
};
