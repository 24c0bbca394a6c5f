import { DomainError } from '@farhand/protocol';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Confinement } from '../../config/confinement.js';
import { RunnerConfig } from '../../config/runner-config.js';
import { KnownSecrets } from '../../secrets/known-secrets.js';
import { ProcessActivity } from './activity.js';
import { Sandbox, type Site } from './sandbox.js';

/** The runner's sandboxes, each made when its first program needs it. */
@Injectable()
export class Sandboxes implements OnModuleDestroy {
  private readonly sandboxes = new Map<string, Sandbox>();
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
    const known = this.sandboxes.get(site.stateDir);
    // A worktree's state goes when it is removed, and another may come to lie in the same place.
    if (known && existsSync(known.dir)) return known;
    known?.close();
    this.activity ??= new ProcessActivity(join(this.config.dataDir, 'last-confined'));
    const sandbox = new Sandbox(site, backend, this.config, this.known, this.activity);
    this.sandboxes.set(site.stateDir, sandbox);
    return sandbox;
  }

  onModuleDestroy(): void {
    for (const sandbox of this.sandboxes.values()) sandbox.close();
  }
}
