import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/**
 * A stand-in for the Messages API on loopback. It calls one tool once, and keeps the names that it was `offered` and
 * the `results` that came back, which are what a real model would have read.
 */
export async function scriptedModel(tool, input) {
  const model = { offered: [], results: [] };
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST' || !/^\/v1\/messages(\?|$)/.test(request.url)) return response.writeHead(404).end();
    const { tools = [], messages, model: name } = await json(request);
    model.offered.push(...tools.map((offered) => offered.name));
    const blocks = messages.flatMap(({ content }) => content);
    const results = blocks.filter(({ type }) => type === 'tool_result');
    model.results.push(...results.map(({ content }) => JSON.stringify(content)));
    // Claude Code does not hold the first turn for a server that is still connecting. It offers a tool to wait with.
    const wanted = { [tool]: input, WaitForMcpServers: {} };
    const used = blocks.filter(({ type }) => type === 'tool_use').map((block) => block.name);
    const isDue = (next) => !used.includes(tool) && !used.includes(next) && tools.some((one) => one.name === next);
    const calls = Object.keys(wanted).find(isDue);
    const [block, delta] = calls
      ? [
          { type: 'tool_use', id: `toolu_${used.length}`, name: calls, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(wanted[calls]) },
        ]
      : [
          { type: 'text', text: '' },
          { type: 'text_delta', text: 'Done.' },
        ];
    const usage = { input_tokens: 1, output_tokens: 1 };
    const events = {
      message_start: {
        message: { id: `msg_${used.length}`, type: 'message', role: 'assistant', model: name, content: [], usage },
      },
      content_block_start: { index: 0, content_block: block },
      content_block_delta: { index: 0, delta },
      content_block_stop: { index: 0 },
      message_delta: { delta: { stop_reason: calls ? 'tool_use' : 'end_turn' }, usage },
      message_stop: {},
    };
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const [type, fields] of Object.entries(events))
      response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(model, { url: `http://127.0.0.1:${server.address().port}` });
}
