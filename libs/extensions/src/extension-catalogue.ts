import { DomainError, firstThatFit, listPlugins, unlessEmpty } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type ProjectCall, isAtLeast } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { PLUGIN_ROLE, PluginAccess } from './plugins/plugin-access.js';
import { SkillsView, Skills } from './skills/skills.js';

const SKILLS_BYTES = 2048;
const PLUGINS_BYTES = 512;
/** For a runner that has only just started. A slower plugin is counted in `more_plugins`. */
const PLUGIN_WAIT_MS = 2000;

export const ExtensionsView = SkillsView.extend({
  plugins: z.array(z.object({ plugin: z.string(), name: z.string(), tool_count: z.int().optional() })).optional(),
  more_plugins: z.int().optional(),
  /** The tools for these are not in the default list, so a model may not know of them. */
  use: z.string().optional(),
  unavailable: z.string().optional(),
});
type ExtensionsView = z.infer<typeof ExtensionsView>;

/** What a new session is told of skills and plugins: their names, as far as its caller may use them. */
@Injectable()
export class ExtensionCatalogue {
  constructor(
    private readonly skills: Skills,
    private readonly access: PluginAccess,
    private readonly hub: RunnerHub,
  ) {}

  /** Nothing when there are none. */
  async of(call: ProjectCall): Promise<ExtensionsView | undefined> {
    const { scopes } = call.principal;
    const seesPlugins = scopes.includes('plugin:inspect') && isAtLeast(call.project.role, PLUGIN_ROLE);
    try {
      const [skills, plugins] = await Promise.all([
        scopes.includes('project:read') ? this.skills.catalogue(call, SKILLS_BYTES) : undefined,
        seesPlugins ? this.plugins(call) : undefined,
      ]);
      const tools = [
        skills?.skills && 'load_skill {name}',
        (skills?.more_skills ?? skills?.faulty_skills) && 'list_skills',
        (plugins?.plugins ?? plugins?.more_plugins) && 'plugin_tool {action:"list",plugin}',
      ].filter(Boolean);
      return tools.length > 0 ? { ...skills, ...plugins, use: `call_runtime_tool: ${tools.join(', ')}` } : undefined;
    } catch (error) {
      if (!(error instanceof DomainError)) throw error;
      return { unavailable: error.message };
    }
  }

  private async plugins(call: ProjectCall): Promise<Pick<ExtensionsView, 'plugins' | 'more_plugins'>> {
    const { key, standing } = await this.access.byKey(call.principal, call.project.runnerKey);
    const all = await this.hub.callRunner(key, listPlugins, { standing, waitMs: PLUGIN_WAIT_MS }, call.signal);
    const here = all.filter(({ status, projects }) => status === 'ready' && projects.includes(call.project.localId));
    const shown = firstThatFit(
      here.map(({ plugin, name, tool_count }) => ({ plugin, name, tool_count })),
      PLUGINS_BYTES,
    );
    return { plugins: unlessEmpty(shown), more_plugins: all.length - shown.length || undefined };
  }
}
