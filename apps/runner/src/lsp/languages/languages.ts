import { DomainError, clip } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { ServerSettings } from '../../config/lsp-settings.js';
import { RunnerConfig } from '../../config/runner-config.js';
import type { Project } from '../../projects/project.js';
import { holdsNoSource, isGenerated } from '../disk-scan.js';
import { go } from './go.js';
import { type Language, extensionOf } from './language.js';
import { python } from './python.js';
import { rust } from './rust.js';
import { typescript } from './typescript.js';

const BUILT_IN = [typescript, python, rust, go];
const MANIFESTS = new Map([
  ['tsconfig.json', typescript.name],
  ['pyproject.toml', python.name],
  ['Cargo.toml', rust.name],
  ['go.mod', go.name],
]);

/** The built-in languages with the owner's changes, and those that the owner added. */
@Injectable()
export class Languages {
  readonly all: Language[];
  private readonly byExtension = new Map<string, Language>();

  constructor(private readonly config: RunnerConfig) {
    const { servers } = config.settings.lsp;
    const added = Object.keys(servers).filter((name) => !BUILT_IN.some((language) => language.name === name));
    this.all = [...BUILT_IN, ...added.map(plainLanguage)].map((base) => customised(base, servers[base.name]));
    // Later ones win, so a server that the owner added takes an extension from a built-in one.
    for (const language of this.all.toSorted((a, b) => Number(this.isEnabled(a)) - Number(this.isEnabled(b))))
      for (const extension of Object.keys(language.languageIds)) this.byExtension.set(extension, language);
  }

  isEnabled({ custom }: Language): boolean {
    return this.config.settings.lsp.enabled && custom?.enabled !== false;
  }

  find(path: string): Language | undefined {
    return this.byExtension.get(extensionOf(path));
  }

  of(path: string): Language {
    const language = this.find(path);
    if (language) return language;
    throw new DomainError(
      'lsp_unsupported',
      `No language server handles ${clip(path, 200)}; the runner has ones for ${[...this.byExtension.keys()].join(' ')}.`,
      'Use search_project_texts, or ask the user to add one under [lsp.servers].',
    );
  }

  /** The languages of the files in the folders nearest the root. */
  async detect({ root, secrets }: Project, maxFolders: number): Promise<Language[]> {
    const found = new Set<string | undefined>();
    let level = [''];
    for (let left = maxFolders; level.length > 0; level = level.slice(0, left)) {
      left -= level.length;
      const below = level.map(async (folder) => {
        const entries = await readdir(join(root, folder), { withFileTypes: true }).catch(() => []);
        if (folder !== '' && isGenerated(entries)) return [];
        for (const entry of entries)
          if (entry.isFile()) found.add(MANIFESTS.get(entry.name) ?? this.find(entry.name)?.name);
        return entries
          .filter((entry) => entry.isDirectory() && !entry.name.startsWith('.') && !holdsNoSource(entry.name))
          .slice(0, left)
          .map(({ name }) => join(folder, name));
      });
      level = (await Promise.all(below)).flat().filter((folder) => !secrets.hides(folder));
    }
    return this.all.filter(({ name }) => found.has(name));
  }
}

function plainLanguage(name: string): Language {
  const install = `see command under [lsp.servers.${name}] in the runner's file`;
  return { name, command: [name], install, languageIds: {}, restartOn: /^$/ };
}

function customised(base: Language, custom: ServerSettings | undefined): Language {
  if (!custom) return base;
  const idOf = (extension: string): string => custom.language_id ?? base.languageIds[extension] ?? base.name;
  const extensions = (custom.extensions ?? Object.keys(base.languageIds)).map((text) => text.toLowerCase());
  const languageIds = Object.fromEntries(extensions.map((extension) => [extension, idOf(extension)]));
  return { ...base, custom, command: custom.command ?? base.command, languageIds };
}
