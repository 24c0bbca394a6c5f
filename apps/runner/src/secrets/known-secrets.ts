import { Injectable } from '@nestjs/common';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { RunnerConfig } from '../config/runner-config.js';
import { FileMemo, look } from '../files/stamp.js';
import type { Project } from '../projects/project.js';
import { SecretsPolicy } from '../projects/secrets-policy.js';
import { type Findings, FolderSurvey } from './folder-survey.js';
import { secretsInComments, secretsInSettings } from './named-secrets.js';
import { isPlain } from './secret-values.js';
import { type StandIn, standInFor } from './stand-in.js';

const MAX_FILE_BYTES = 1024 * 1024;
const EXAMPLES = ['.env.example', '.env.sample', '.env.template', '.env.dist'];

/** The secret files that lie in projects, and the values that they hold. */
@Injectable()
export class KnownSecrets {
  private readonly surveys = new Map<string, FolderSurvey>();
  private readonly standIns = new FileMemo<StandIn>();

  constructor(private readonly config: RunnerConfig) {}

  /** The values in a project's secret files that no result may show. */
  async of({ root }: Project): Promise<string[]> {
    return this.valuesIn((await this.survey(root)).secrets);
  }

  async valuesIn(files: string[]): Promise<string[]> {
    const standIns = await Promise.all(files.map((path) => this.standIn(path)));
    return [...new Set(standIns.flatMap(({ secrets }) => secrets))];
  }

  /** `root` is real. */
  survey(root: string): Promise<Findings> {
    const { settings, privatePaths } = this.config;
    const survey =
      this.surveys.get(root) ?? new FolderSurvey(root, new SecretsPolicy(root, settings.secrets, privatePaths));
    this.surveys.set(root, survey);
    return survey.take();
  }

  standIn(path: string): Promise<StandIn> {
    return this.standIns.get(path, async (reads) => {
      const examples = EXAMPLES.map((name) => join(dirname(path), name));
      for (const file of [path, ...examples]) reads(file);
      const content = await smallText(path);
      if (content === undefined) return { secrets: [], isHarmless: false };
      const standIn = standInFor(path, content);
      const named = standIn.text === undefined ? secretsInSettings(content) : [];
      const secrets = [...standIn.secrets, ...named, ...secretsInComments(content)];
      // A value that was copied from the project's example, and is an ordinary phrase, is no secret.
      const published = (await Promise.all(examples.map(smallText))).join('\n');
      const isPublished = (secret: string): boolean => isPlain(secret) && published.includes(secret);
      return { ...standIn, secrets: secrets.filter((secret) => !isPublished(secret)) };
    });
  }
}

/** Nothing for what is not a small, readable file. */
export async function smallText(path: string): Promise<string | undefined> {
  const stats = look(path);
  if (!stats?.isFile() || stats.size > MAX_FILE_BYTES) return undefined;
  const bytes = await readFile(path).catch(() => undefined);
  return bytes && new TextDecoder().decode(bytes);
}
