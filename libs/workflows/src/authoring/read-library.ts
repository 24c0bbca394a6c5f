import { DomainError, errorMessage, readDefinitionFolder } from '@farhand/protocol';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { z } from 'zod';
import { Library } from '../definitions/library.js';
import { YamlFile } from '../definitions/yaml-file.js';

export async function readLibrary(root: string): Promise<Library> {
  const library = new Library(new Map((await readDefinitionFolder((path) => join(root, path))).files));
  if (library.ids.length > 0) return library;
  throw new DomainError(
    'not_found',
    `There is no workflow in ${root}.`,
    'Give --root the folder that holds <id>/workflow.yaml.',
  );
}

/** JSON is YAML, and reading it so names the line of a mistake. */
export function readJsonFile<Schema extends z.ZodType>(path: string, schema: Schema): z.output<Schema> {
  try {
    return new YamlFile(path, readFileSync(path, 'utf8')).read(schema);
  } catch (error) {
    throw new DomainError('invalid_arguments', `Cannot read ${path}: ${errorMessage(error)}`, 'Correct the file.');
  }
}
