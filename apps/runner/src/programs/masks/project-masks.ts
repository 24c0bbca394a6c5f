import { Injectable } from '@nestjs/common';
import { RunnerConfig } from '../../config/runner-config.js';
import { look, stampOf } from '../../files/stamp.js';
import { isDistinctive } from '../../masking/distinctive.js';
import { Masks } from '../../masking/masks.js';
import { KnownSecrets } from '../../secrets/known-secrets.js';
import { commandEnvironment, secretValues } from '../environment.js';

/** A read does not wait for a search for secret files that takes longer than this. */
const QUICK_SURVEY_MS = 3;
const RESURVEY_DELAY_MS = 100;
/** Surveys that nobody waits for take at most this share of the runner's time. */
const RESURVEY_SHARE = 1 / 50;

interface Rooted {
  root: string;
}

interface Survey {
  secretFiles: string[];
  rootStamp: string;
  tookMs: number;
  next?: NodeJS.Timeout;
}

/**
 * What is masked for a project. A program's output hides every known value. Files hide only the distinctive ones,
 * since a password such as `storefront` may also be a word that the source is full of.
 */
@Injectable()
export class ProjectMasks {
  private readonly surveys = new Map<string, Survey>();
  private readonly built = new Map<string, Masks>();
  private readonly fromEnvironment: string[];

  constructor(
    private readonly known: KnownSecrets,
    { credentials, settings }: RunnerConfig,
  ) {
    const additions = [{}, ...Object.values(settings.shell.profiles).map(({ env }) => ({ ...env }))];
    const values = additions.flatMap((env) =>
      secretValues(commandEnvironment(process.env, env, credentials), credentials),
    );
    this.fromEnvironment = [...new Set(values)];
  }

  /** A caller that has just searched for the secret files can pass them. */
  async inOutput({ root }: Rooted, secretFiles?: string[]): Promise<Masks> {
    return this.build(`output ${root}`, await this.valuesOf(secretFiles ? { secretFiles } : await this.survey(root)));
  }

  /** In a large project, a secret file that has just appeared in a subfolder counts a moment later, unless `exact`. */
  async inFiles({ root }: Rooted, { exact = false } = {}): Promise<Masks> {
    const survey = (exact ? undefined : this.recentSurvey(root)) ?? (await this.survey(root));
    return this.build(`files ${root}`, (await this.valuesOf(survey)).filter(isDistinctive));
  }

  private recentSurvey(root: string): Survey | undefined {
    const last = this.surveys.get(root);
    if (!last || last.tookMs < QUICK_SURVEY_MS || last.rootStamp !== stampOf(look(root))) return undefined;
    const delay = Math.max(RESURVEY_DELAY_MS, last.tookMs / RESURVEY_SHARE);
    last.next ??= setTimeout(() => void this.survey(root).catch(() => this.surveys.delete(root)), delay).unref();
    return last;
  }

  private async survey(root: string): Promise<Survey> {
    const [began, rootStamp] = [performance.now(), stampOf(look(root))];
    const { secrets } = await this.known.survey(root);
    const last = this.surveys.get(root);
    clearTimeout(last?.next);
    // The first survey lists every folder, so it says nothing of how long the later ones take.
    const survey = { secretFiles: secrets, rootStamp, tookMs: last ? performance.now() - began : 0 };
    this.surveys.set(root, survey);
    return survey;
  }

  private async valuesOf({ secretFiles }: Pick<Survey, 'secretFiles'>): Promise<string[]> {
    return [...this.fromEnvironment, ...(await this.known.valuesIn(secretFiles))];
  }

  private build(key: string, values: string[]): Masks {
    const last = this.built.get(key);
    if (last?.values.length === values.length && last.values.every((value, at) => value === values[at])) return last;
    const masks = new Masks(values);
    this.built.set(key, masks);
    return masks;
  }
}
