import { type Effect, type ProjectHandle, type Scope, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { readBinding } from './handles.js';
import { PLUGIN_ROLE } from './plugin-access.js';
import { PluginCalls } from './plugin-calls.js';
import { PluginDiscovery } from './plugin-discovery.js';
import { type PluginAction, PluginRequest, PluginResult } from './plugin-schemas.js';

/** A plugin's claim that a tool only reads is its own word, so every call counts as a command. */
const ACTIONS: Record<PluginAction, { scope: Scope; effect: Effect }> = {
  list: { scope: 'plugin:inspect', effect: 'read' },
  describe: { scope: 'plugin:inspect', effect: 'read' },
  call: { scope: 'plugin:invoke', effect: 'command' },
  result: { scope: 'plugin:invoke', effect: 'read' },
  check: { scope: 'plugin:manage', effect: 'command' },
  reload: { scope: 'plugin:manage', effect: 'command' },
};

const spec = defineTool({
  name: 'plugin_tool',
  description:
    "Use a runner's plugins and MCP servers. list names them, or with plugin its tools; describe (plugin, tool) gives a schema and a binding; call takes binding and arguments, and needs plugin:invoke. check (plugin) and reload reread the runner's settings, and need plugin:manage.",
  category: 'extensions',
  listing: 'extended',
  scopes: ['plugin:inspect'],
  scopesOf: ({ action }) => [ACTIONS[PluginRequest.shape.action.catch('list').parse(action)].scope],
  effect: 'command',
  effectOf: ({ action }) => ACTIONS[action].effect,
  target: 'optional',
  role: PLUGIN_ROLE,
  input: PluginRequest,
  output: PluginResult,
  subject: ({ action, binding, ...named }) => {
    const { plugin, tool } = binding ? readBinding(binding) : named;
    return [action, plugin, tool].filter(Boolean).join(' ');
  },
});

@Tool(spec)
export class PluginGateway {
  constructor(
    private readonly discovery: PluginDiscovery,
    private readonly calls: PluginCalls,
  ) {}

  run(request: PluginRequest, call: ToolCall): Promise<PluginResult> {
    const { action } = request;
    if (action === 'call') return this.calls.send(request, call);
    if (action === 'result') return this.calls.collect(request, call);
    return this.discovery[action](request, call);
  }

  /** Nothing confines a plugin, so it may change any of the caller's projects on its runner. */
  async reach({ action, runner, binding }: PluginRequest, call: ToolCall): Promise<ProjectHandle[]> {
    if (ACTIONS[action].effect === 'read') return [];
    const host = binding ? this.calls.hostOf(readBinding(binding).runnerKey, call) : this.discovery.owned(call, runner);
    return (await host).projects;
  }
}
