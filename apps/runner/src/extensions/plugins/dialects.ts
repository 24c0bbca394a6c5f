import { DomainError, type PluginTool, VERSION, clip } from '@farhand/protocol';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import {
  type JSONRPCResponse,
  ResultSchema,
  ToolListChangedNotificationSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import type { JsonSchemaValidator } from '@modelcontextprotocol/sdk/validation';
import type { PluginProcess } from './plugin-process.js';

/** The callers' signals set the time limits, so the SDK's own must never come first. */
const NO_TIMEOUT = 2 ** 31 - 1;
const PING_MS = 5000;

type Params = Record<string, unknown>;

/** What differs between the protocols that a plugin may speak. `tools/list` and `tools/call` are alike in both. */
export interface Dialect {
  readonly callsAtOnce: number;
  /** Resolves to whether the plugin has tools. */
  greet(onToolsChanged: () => void): Promise<boolean>;
  request(method: string, params: Params, signal?: AbortSignal): Promise<unknown>;
  /** Refuses arguments that the plugin must not be sent. */
  checkArguments?(tool: PluginTool, args: Params): void;
  /** Whether it can go on after a call that it did not answer. */
  survivesTimeout(): Promise<boolean>;
}

export class McpDialect implements Dialect {
  readonly callsAtOnce = 8;
  private readonly client = new Client({ name: 'farhand', version: VERSION });

  constructor(private readonly process: PluginProcess) {}

  async greet(onToolsChanged: () => void): Promise<boolean> {
    this.client.setNotificationHandler(ToolListChangedNotificationSchema, onToolsChanged);
    await this.client.connect(this.process, { timeout: NO_TIMEOUT });
    return this.client.getServerCapabilities()?.tools !== undefined;
  }

  request(method: string, params: Params, signal?: AbortSignal): Promise<unknown> {
    return this.client.request({ method, params }, ResultSchema, { signal, timeout: NO_TIMEOUT });
  }

  /** The SDK has told it to cancel. It may hold other calls and state, so it is kept if it still answers. */
  survivesTimeout(): Promise<boolean> {
    return this.client.ping({ timeout: PING_MS }).then(
      () => true,
      () => false,
    );
  }
}

/** `webcodex-plugin-v1`: one request at a time, no notifications, and arguments that the runner has checked. */
export class NativeDialect implements Dialect {
  readonly callsAtOnce = 1;
  private readonly validators = new WeakMap<PluginTool, JsonSchemaValidator<unknown>>();
  private lastId = 0;
  private settle?: (outcome: JSONRPCResponse | Error) => void;

  constructor(private readonly process: PluginProcess) {
    process.onmessage = (message) => {
      if (!('method' in message) && message.id === this.lastId) this.settle?.(message);
    };
    process.onclose = () => this.settle?.(new Error('The plugin ended.'));
  }

  async greet(): Promise<boolean> {
    const protocolVersion = 'webcodex-plugin-v1';
    const answer = await this.request('initialize', { protocolVersion });
    if (answer.protocolVersion !== protocolVersion) throw new Error('it names another protocolVersion');
    return true;
  }

  async request(method: string, params: Params, signal?: AbortSignal): Promise<Params> {
    const outcome = await new Promise<JSONRPCResponse | Error>((resolve) => {
      this.settle = resolve;
      signal?.addEventListener('abort', () => resolve(new Error('The plugin did not answer.')));
      void this.process.send({ jsonrpc: '2.0', id: ++this.lastId, method, params });
    });
    if (outcome instanceof Error) throw outcome;
    if ('error' in outcome) throw new Error(outcome.error.message);
    return outcome.result;
  }

  checkArguments(tool: PluginTool, args: Params): void {
    const validate = this.validators.get(tool) ?? compile(tool);
    this.validators.set(tool, validate);
    const { valid, errorMessage } = validate(args);
    if (valid) return;
    const faults = clip(errorMessage.replace(/(^|, )data/g, '$1arguments'), 600);
    throw new DomainError('invalid_arguments', `${faults}.`, 'Follow the input_schema that describe gave.');
  }

  survivesTimeout(): Promise<boolean> {
    return Promise.resolve(false);
  }
}

function compile({ name, inputSchema }: PluginTool): JsonSchemaValidator<unknown> {
  try {
    return new AjvJsonSchemaValidator().getValidator(inputSchema);
  } catch {
    throw new DomainError(
      'plugin_unavailable',
      `The inputSchema of ${name} is not valid JSON Schema.`,
      'Ask the user to mend the plugin.',
    );
  }
}
