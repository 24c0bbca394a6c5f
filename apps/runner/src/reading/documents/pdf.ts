import { getDocumentProxy } from 'unpdf';
import { type Sections, Unreadable } from './messages.js';
import { MAX_SECTION_LENGTH, abridged, plainLines } from './parts.js';

const REFUSALS: Record<string, string | undefined> = {
  PasswordException: 'needs a password',
  InvalidPDFException: 'is a damaged PDF',
};

export async function pdfPages(bytes: Buffer, margin: number): Promise<Sections> {
  const data = new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
  const pdf = await getDocumentProxy(data, { verbosity: 0 }).catch((error: unknown) => {
    const refusal = error instanceof Error ? REFUSALS[error.name] : undefined;
    throw refusal ? new Unreadable(refusal) : error;
  });
  const textOf = async (number: number): Promise<string> => {
    const page = await pdf.getPage(number);
    const { items } = await page.getTextContent();
    page.cleanup();
    const text = items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : '')).join('');
    return plainLines(text.normalize()) || '[no text: the page is blank or a picture]\n';
  };
  return {
    total: pdf.numPages,
    async read(number) {
      const text = await textOf(number).catch(() => '[this page is damaged]\n');
      return [{ text: `--- page ${number} ---\n` }, ...abridged(text, MAX_SECTION_LENGTH, 0, margin)];
    },
  };
}
