import { DomainError, describeIssues, errorCode, errorMessage } from '@farhand/protocol';
import { readFile } from 'node:fs/promises';
import { TomlError, parse } from 'smol-toml';
import type { z } from 'zod';

/** Reads a file that a person wrote. Errors name the file and the line or key, and never quote it: it may hold a token. */
export async function readTomlFile<Schema extends z.ZodType>(file: string, schema: Schema): Promise<z.output<Schema>> {
  const invalid = (problem: string, next = 'Correct it and start again.'): DomainError =>
    new DomainError('invalid_arguments', `${file}: ${problem}.`, next);
  let text = '';
  let document: unknown;
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(await readFile(file));
    document = parse(text);
  } catch (error) {
    if (error instanceof TomlError) throw invalid(`line ${error.line}: ${syntaxProblem(error, text)}`);
    if (errorCode(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA')
      throw invalid('it is not UTF-8', 'Save it as UTF-8, which TOML requires.');
    throw invalid(errorMessage(error), 'Check the path.');
  }
  const parsed = schema.safeParse(document);
  if (!parsed.success) throw invalid(describeIssues(parsed.error));
  return parsed.data;
}

/** The parser's own words do not help with a character that an editor hides, or shows as another. */
function syntaxProblem({ message, line, column }: TomlError, text: string): string {
  const character = text.split(/\r?\n/)[line - 1]?.charAt(column - 1) ?? '';
  if (character === '\r') return 'it ends in a bare carriage return, and TOML needs LF or CRLF';
  if (/[\u2018-\u201f]/.test(character)) return `column ${column} has a curly quote, and TOML needs a straight one`;
  if (/(?! )[\p{Zs}\p{Cf}]/u.test(character)) return `column ${column} has a no-break space or an invisible character`;
  return message.split('\n', 1).join();
}
