import { DomainError, describeIssues, errorMessage } from '@farhand/protocol';
import { readFile } from 'node:fs/promises';
import { TomlError, parse } from 'smol-toml';
import type { z } from 'zod';

/** Reads a file that a person wrote. Errors name the file and the line or key, and never quote it: it may hold a token. */
export async function readTomlFile<Schema extends z.ZodType>(file: string, schema: Schema): Promise<z.output<Schema>> {
  const invalid = (problem: string, next = 'Correct it and start again.'): DomainError =>
    new DomainError('invalid_arguments', `${file}: ${problem}.`, next);
  let document: unknown;
  try {
    document = parse(new TextDecoder('utf-8', { fatal: true }).decode(await readFile(file)));
  } catch (error) {
    if (error instanceof TomlError) throw invalid(`line ${error.line}: ${error.message.split('\n', 1).join()}`);
    if ((error as NodeJS.ErrnoException).code === 'ERR_ENCODING_INVALID_ENCODED_DATA')
      throw invalid('it is not UTF-8', 'Save it as UTF-8, which TOML requires.');
    throw invalid(errorMessage(error), 'Check the path.');
  }
  const parsed = schema.safeParse(document);
  if (!parsed.success) throw invalid(describeIssues(parsed.error));
  return parsed.data;
}
