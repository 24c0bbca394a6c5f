import { DomainError, type SourcePlace, clip, escapeRegex } from '@farhand/protocol';
import type { Masks } from '../masking/masks.js';
import type { Source } from './source.js';

const LETTER = String.raw`[\p{ID_Continue}$]`;
/** Fits everywhere but between two letters of one name. */
const BOUNDARY = `(?:(?<!${LETTER})|(?!${LETTER}))`;
const COLUMNS_SHOWN = 10;

/** Where a call points. A symbol must stand once on its line, or at the column: a guess could rename another. */
export function offsetOfPlace(source: Source, { line, column, symbol }: SourcePlace, masks: Masks): number {
  const given = source.offsetOfPoint({ line, column: column ?? 1 });
  if (symbol === undefined) return given;

  const lineStart = source.offsetOfPoint({ line, column: 1 });
  const spans = spansOf(symbol, source.lineAt(line), lineStart);
  const meant = column === undefined ? spans : spans.filter(({ start, end }) => start <= given && given <= end);
  if (meant[0] && meant.length === 1) return meant[0].lastName;

  const where = `Line ${line} of ${clip(source.path, 200)}`;
  if (spans.length === 0) {
    const cause = `${where} has no ${JSON.stringify(symbol)}. It reads: ${source.previewAt(lineStart, masks)}`;
    throw new DomainError('invalid_range', cause, 'Give a whole name, and the line that it is on now.');
  }
  const columns = spans.slice(0, COLUMNS_SHOWN).map(({ start }) => source.pointAt(start).column);
  const cause = `${where} has ${JSON.stringify(symbol)} at column ${columns.join(', ')}${spans.length > COLUMNS_SHOWN ? ', …' : ''}.`;
  throw new DomainError('invalid_range', cause, 'Give the column that you mean.');
}

/** Of a qualified symbol such as `cart.total`, the last name is the one that is meant. */
function spansOf(symbol: string, text: string, base: number): { start: number; end: number; lastName: number }[] {
  const forms = [symbol, symbol.normalize('NFC'), symbol.normalize('NFD')].map(escapeRegex).join('|');
  const names = new RegExp(`${LETTER}+`, 'gu');
  return Array.from(text.matchAll(new RegExp(`${BOUNDARY}(?:${forms})${BOUNDARY}`, 'gu')), ({ 0: found, index }) => ({
    start: base + index,
    end: base + index + found.length,
    lastName: base + index + ([...found.matchAll(names)].at(-1)?.index ?? 0),
  }));
}
