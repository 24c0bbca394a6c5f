import {
  DomainError,
  type InputOf,
  type OutputOf,
  type PluginTool,
  type PluginTrial,
  type PluginRights,
  checkPlugin,
  clip,
  oneLine,
  reloadPlugins,
} from '@farhand/protocol';
import { Injectable, Logger, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Mutex, tryAcquire } from 'async-mutex';
import type { ProviderSettings } from '../../config/extension-settings.js';
import { RunnerConfig } from '../../config/runner-config.js';
import { Handles } from '../../connection/handles.js';
import { ProgramLauncher } from '../../programs/program-launcher.js';
import { Provider } from './provider.js';

const SUMMARY_LENGTH = 120;

/** The plugins in service, and their replacement from the settings file. Nothing that a server sends defines one. */
@Injectable()
export class Providers implements OnModuleInit, OnModuleDestroy {
  private serving: Provider[] = [];
  /** Those on trial and those in retirement too. */
  private readonly running = new Set<Provider>();
  private readonly managing = tryAcquire(
    new Mutex(),
    new DomainError('plugin_busy', 'Another check or reload is under way.', 'Retry shortly.'),
  );

  constructor(
    private readonly config: RunnerConfig,
    private readonly programs: ProgramLauncher,
  ) {}

  onModuleInit(): void {
    this.serving = this.config.extensions.plugins.providers.map((settings) => this.start(settings));
    const outside = this.config.extensions.plugins.providers.flatMap(({ id, sandbox }) => (sandbox ? [] : id));
    if (outside.length > 0 && this.config.settings.policy.sandbox !== 'off')
      new Logger('Plugins').warn(
        `Outside the sandbox, and so able to do whatever your account can: ${outside.join(', ')}.`,
      );
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.all([...this.running].map((provider) => provider.stop()));
  }

  openTo(standing: PluginRights): Provider[] {
    return this.serving.filter((provider) => provider.admits(standing));
  }

  /** One that the caller may not use is reported exactly as one that does not exist. */
  named(id: string, standing: PluginRights): Provider {
    const open = this.openTo(standing);
    return (
      open.find(({ settings }) => settings.id === id) ??
      unknownPlugin(
        id,
        open.map(({ settings }) => settings),
      )
    );
  }

  /** Tries a plugin as the file has it now, apart from the one in service. */
  @Handles(checkPlugin)
  check({ plugin, waitMs }: InputOf<typeof checkPlugin>): Promise<OutputOf<typeof checkPlugin>> {
    return this.managing.runExclusive(async () => {
      const all = await this.reread();
      const candidate = this.start(all.find(({ id }) => id === plugin) ?? unknownPlugin(plugin, all));
      await candidate.settle(waitMs);
      const outcome = { ...candidate.trial, tools: summarise(candidate.connection?.tools ?? []) };
      void candidate.stop();
      return outcome;
    });
  }

  @Handles(reloadPlugins)
  reload({ waitMs }: InputOf<typeof reloadPlugins>): Promise<PluginTrial[]> {
    return this.managing.runExclusive(async () => {
      const candidates = (await this.reread()).map((settings) => this.start(settings));
      await Promise.all(candidates.map((candidate) => candidate.settle(waitMs)));
      const earlier = this.serving;
      const outcomes = candidates.map((candidate) => {
        const { trial, settings, isReady } = candidate;
        const working = earlier.find((old) => old.settings.id === settings.id && old.isReady);
        if (isReady || !working) return { provider: candidate, trial };
        // Whom it is shared with follows the file even so: a failed start must not keep anyone in.
        working.settings.projects = settings.projects;
        const problem = `${trial.problem ?? 'It did not start in time.'} The earlier one stays in service.`;
        return { provider: working, trial: { ...trial, status: 'failed' as const, problem } };
      });
      this.serving = outcomes.map(({ provider }) => provider);
      for (const provider of [...earlier, ...candidates]) if (!this.serving.includes(provider)) void provider.retire();
      return outcomes.map(({ trial }) => trial);
    });
  }

  private async reread(): Promise<ProviderSettings[]> {
    const { plugins } = await this.config.rereadExtensions().catch((error: unknown) => {
      if (!(error instanceof DomainError)) throw error;
      throw new DomainError('plugin_unavailable', error.message, 'Nothing has changed. Ask the user to correct it.');
    });
    return plugins.providers;
  }

  private start(settings: ProviderSettings): Provider {
    const provider = new Provider(settings, this.programs);
    this.running.add(provider);
    void provider.finished.then(() => this.running.delete(provider));
    return provider;
  }
}

export function summarise(tools: PluginTool[]): { name: string; description: string }[] {
  return tools.map(({ name, title, description }) => ({
    name,
    description: clip(oneLine(description ?? title ?? ''), SUMMARY_LENGTH),
  }));
}

function unknownPlugin(id: string, known: ProviderSettings[]): never {
  throw new DomainError(
    'unknown_plugin',
    `The runner has no plugin ${JSON.stringify(clip(id, 80))} for you.`,
    known.length > 0 ? `It has ${known.map((settings) => settings.id).join(', ')}.` : 'Its owner can add one.',
  );
}
