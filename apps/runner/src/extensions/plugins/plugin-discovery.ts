import {
  DomainError,
  type InputOf,
  type OutputOf,
  clip,
  describePluginTool,
  listPluginTools,
  listPlugins,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { closest } from 'fastest-levenshtein';
import { realpath } from 'node:fs/promises';
import { Handles } from '../../connection/handles.js';
import { ProjectRegistry } from '../../projects/project-registry.js';
import type { Provider } from './provider.js';
import { Providers, summarise } from './providers.js';

/** Answers from what the plugins have already said. It starts nothing and asks them nothing. */
@Injectable()
export class PluginDiscovery {
  constructor(
    private readonly providers: Providers,
    private readonly projects: ProjectRegistry,
  ) {}

  @Handles(listPlugins)
  list({ standing, waitMs }: InputOf<typeof listPlugins>): Promise<OutputOf<typeof listPlugins>> {
    return Promise.all(
      this.providers.openTo(standing).map(async (provider) => {
        await provider.settle(waitMs);
        return { ...provider.state, projects: await this.homesOf(provider) };
      }),
    );
  }

  @Handles(listPluginTools)
  async tools({
    plugin,
    standing,
    waitMs,
  }: InputOf<typeof listPluginTools>): Promise<OutputOf<typeof listPluginTools>> {
    return summarise((await this.providers.named(plugin, standing).ready(waitMs)).tools);
  }

  @Handles(describePluginTool)
  async describe(request: InputOf<typeof describePluginTool>): Promise<OutputOf<typeof describePluginTool>> {
    const { plugin, standing, waitMs } = request;
    const connection = await this.providers.named(plugin, standing).ready(waitMs);
    const tool = connection.tools.find(({ name }) => name === request.tool);
    if (tool) return { tool, revision: connection.revisionOf(tool) };
    const [asked, names] = [clip(request.tool, 128), connection.tools.map(({ name }) => name)];
    throw new DomainError(
      'unknown_plugin_tool',
      `${plugin} has no tool ${JSON.stringify(asked)}.`,
      names.length > 0 ? `The nearest is ${closest(asked, names)}; list names them all.` : 'It has none.',
    );
  }

  private async homesOf(provider: Provider): Promise<string[]> {
    const cwd = await realpath(provider.settings.cwd).catch(() => undefined);
    const homes = this.projects
      .all()
      .filter(
        ({ id, root, entry }) => root === cwd || provider.isSharedWith(entry.worktree?.source.split(':').at(-1) ?? id),
      );
    return homes.map(({ id }) => id);
  }
}
