import { eventually } from './eventually.js';

type Args = Record<string, unknown>;

const WAITING_TOOLS = ['run_shell', 'run_process', 'run_script'];

/** Calls tools over stateless MCP, as a host does. `defaults` go into the arguments of every call. */
export class Caller {
  constructor(
    readonly url: string,
    readonly token: string,
    readonly defaults: Args = {},
    readonly headers: Record<string, string> = {},
    readonly path = '/mcp',
  ) {}

  at(path: string) {
    return new Caller(this.url, this.token, this.defaults, this.headers, path);
  }

  with(defaults: Args) {
    return new Caller(this.url, this.token, { ...this.defaults, ...defaults }, this.headers, this.path);
  }

  withHeaders(headers: Record<string, string>) {
    return new Caller(this.url, this.token, this.defaults, { ...this.headers, ...headers }, this.path);
  }

  async rpc(
    method: string,
    params: Args = {},
    { profile = 'host_code_mode', query = '', signal = undefined as AbortSignal | undefined } = {},
  ) {
    const revision = '2026-07-28';
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': revision,
      'io.modelcontextprotocol/clientCapabilities': {},
      ...(params._meta as Args),
    };
    const response = await fetch(`${this.url}${this.path}${query}`, {
      method: 'POST',
      signal,
      headers: {
        authorization: `Bearer ${this.token}`,
        accept: 'application/json, text/event-stream',
        'content-type': 'application/json',
        'mcp-protocol-version': revision,
        'mcp-method': method,
        ...(typeof params.name === 'string' && { 'mcp-name': params.name }),
        ...(profile && { 'x-webcodex-mcp-profile': profile }),
        ...this.headers,
      },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params: { ...params, _meta } }),
    });
    const raw = await response.text();
    return { status: response.status, raw, bytes: Buffer.byteLength(raw), body: JSON.parse(raw) };
  }

  /** The `{success, output, error}` envelope, with the MCP `content` blocks and the `raw` response. */
  async call(name: string, args: Args = {}) {
    const { body, raw, bytes } = await this.rpc('tools/call', { name, arguments: { ...this.defaults, ...args } });
    if (!body.result) throw new Error(`${name} got no result: ${raw}`);
    return { ...body.result.structuredContent, content: body.result.content, raw, bytes };
  }

  /** The output of a call that must succeed. A command is followed to its end: use `call` to see it handed back. */
  async ok(name: string, args: Args = {}) {
    const { success, output, raw } = await this.outcome(name, args);
    if (!success) throw new Error(`${name} failed: ${raw}`);
    return output;
  }

  /** The output of a call that must fail, with its `error` text. */
  async fails(name: string, args: Args = {}) {
    const { success, output, error, raw } = await this.outcome(name, args);
    if (success) throw new Error(`${name} succeeded: ${raw}`);
    return { ...output, error };
  }

  /** A command's result, or its job's if a busy machine made it outlive the grace period. That has no `error_kind`. */
  async followed(result) {
    if (result.output.execution_state !== 'pending') return result;
    const wait = { items: [{ job_id: result.output.job_id }], wait_secs: 20, wake_on: 'terminal' };
    return eventually(async () => {
      const [item] = (await this.ok('observe_jobs', wait)).items;
      const { job_id, status, terminal, observation_token, ...fields } = item;
      const raw = JSON.stringify(item);
      if (!terminal) throw new Error(`The command has not ended: ${raw}`);
      return { success: status === 'completed', output: { ...fields, replayed: result.output.replayed }, raw };
    });
  }

  private async outcome(name: string, args: Args) {
    const result = await this.call(name, args);
    const isMeantToGoOn = args.interactive || args.tty || 'x-webcodex-mcp-budget-secs' in this.headers;
    return WAITING_TOOLS.includes(name) && !isMeantToGoOn ? this.followed(result) : result;
  }

  /** What a model reads in the `direct` profile. */
  async text(name: string, args: Args = {}): Promise<string> {
    const { body } = await this.rpc(
      'tools/call',
      { name, arguments: { ...this.defaults, ...args } },
      { profile: 'direct' },
    );
    return body.result.content[0].text;
  }

  /** Opens a session, and returns a caller that names it and its project in every call. */
  async session(project: string, args: Args = {}) {
    const opened = await this.ok('work_on_project', { project, instruction: 'Test the product', ...args });
    return Object.assign(this.with({ project: opened.project_ref, session_id: opened.session_ref }), { opened });
  }
}
