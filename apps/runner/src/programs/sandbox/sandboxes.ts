import { DomainError } from '@farhand/protocol';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Confinement } from '../../config/confinement.js';
import { RunnerConfig } from '../../config/runner-config.js';
import { KnownSecrets } from '../../secrets/known-secrets.js';
import { dial } from '../line-socket.js';
import { ProcessActivity } from './activity.js';
import { SOCKET_NAME } from './keeper/messages.js';
import type { Site } from './sandbox-plan.js';
import { Sandbox } from './sandbox.js';

/** A program starts some time after it was planned. */
const PLANNED_MS = 15 * 60_000;

/** The runner's sandboxes, each made when its first program needs it. */
@Injectable()
export class Sandboxes implements OnModuleDestroy {
  private readonly sandboxes = new Map<string, Sandbox>();
  private readonly askedAt = new Map<string, number>();
  private activity?: ProcessActivity;

  constructor(
    private readonly config: RunnerConfig,
    private readonly confinement: Confinement,
    private readonly known: KnownSecrets,
  ) {}

  /** Refuses if programs may run neither confined nor unconfined. */
  check(): void {
    const { refusal } = this.confinement;
    if (refusal)
      throw new DomainError('sandbox_unavailable', `No command can run: ${refusal}`, 'Nothing was run. Tell the user.');
  }

  /** Nothing if this runner confines no program. */
  of(site: Site): Sandbox | undefined {
    const { backend } = this.confinement;
    if (!backend) return undefined;
    this.askedAt.set(site.stateDir, Date.now());
    const known = this.sandboxes.get(site.stateDir);
    // A worktree's state goes when it is removed, and another may come to lie in the same place.
    if (known && existsSync(known.dir)) return known;
    known?.close();
    this.activity ??= new ProcessActivity(join(this.config.dataDir, 'last-confined'));
    const sandbox = new Sandbox(site, backend, this.config, this.known, this.activity);
    this.sandboxes.set(site.stateDir, sandbox);
    return sandbox;
  }

  /**
   * Runs `work`, which may move the sandbox's folders, unless a program lives there or is about to. No confined process
   * can then swap a folder for a link. Without namespaces a keeper always lives, and says nothing of the programs.
   */
  async ifVacant(stateDir: string, work: () => boolean): Promise<boolean> {
    const { backend } = this.confinement;
    const socket = join(stateDir, 'sandbox', SOCKET_NAME);
    const keeper = (!backend || backend.tools) && existsSync(socket) ? await dial(socket) : undefined;
    keeper?.destroy();
    if (keeper || (this.askedAt.get(stateDir) ?? 0) > Date.now() - PLANNED_MS) return false;
    // Its plans name those folders.
    this.sandboxes.get(stateDir)?.close();
    this.sandboxes.delete(stateDir);
    this.askedAt.delete(stateDir);
    return work();
  }

  onModuleDestroy(): void {
    for (const sandbox of this.sandboxes.values()) sandbox.close();
  }
}
