import { constants, crc32, deflateRawSync, deflateSync } from 'node:zlib';

/** A page is its lines of text, or a deflated content stream. */
export function pdf(pages: (string[] | Buffer)[], trailer = ''): Buffer {
  const streamOf = (lines: string[]) =>
    deflateSync(Buffer.from(`BT /F 8 Tf 10 TL 20 780 Td ${lines.map((line) => `(${line}) '`).join(' ')} ET`, 'latin1'));
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, at) => `${4 + 2 * at} 0 R`).join(' ')}] >>`,
    '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>',
    ...pages.flatMap((page, at) => {
      const stream = Array.isArray(page) ? streamOf(page) : page;
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Resources << /Font << /F 3 0 R >> >> /Contents ${5 + 2 * at} 0 R >>`,
        `<< /Length ${stream.length} /Filter /FlateDecode >>\nstream\n${stream.toString('latin1')}\nendstream`,
      ];
    }),
  ];
  let text = '%PDF-1.4\n';
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [at, object] of objects.entries()) {
    table += `${String(text.length).padStart(10, '0')} 00000 n \n`;
    text += `${at + 1} 0 obj\n${object}\nendobj\n`;
  }
  const end = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R ${trailer} >>\nstartxref\n${text.length}\n%%EOF\n`;
  return Buffer.from(text + table + end, 'latin1');
}

/** A deflated stream of so many MiB of spaces, at about a thousandth of that size. */
export function bomb(mebibytes: number): Buffer {
  const block = deflateRawSync(Buffer.alloc(1024 * 1024, ' '), { finishFlush: constants.Z_FULL_FLUSH });
  return Buffer.concat([Buffer.of(0x78, 0x9c), ...Array(mebibytes).fill(block), Buffer.of(3, 0, 0, 0, 0, 0)]);
}

/** One black pixel, under a header that may claim more, and padded to a size. */
export function png(width = 1, height = 1, padding = 0): Buffer {
  const word = (value: number) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
  const chunk = (type: string, ...data: Buffer[]) => {
    const body = Buffer.concat([Buffer.from(type), ...data]);
    return [word(body.length - 4), body, word(crc32(body))];
  };
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    ...chunk('IHDR', word(width), word(height), Buffer.of(8, 0, 0, 0, 0)),
    ...chunk('paDd', Buffer.alloc(padding)),
    ...chunk('IDAT', deflateSync(Buffer.alloc(2))),
    ...chunk('IEND'),
  ]);
}

export const codeCell = (source: string, ...outputs: object[]) => ({
  cell_type: 'code',
  execution_count: 1,
  metadata: {},
  outputs,
  source: source.split(/(?<=\n)/),
});

export const notebook = (...cells: unknown[]) => JSON.stringify({ cells, metadata: {}, nbformat: 4 }, null, 1);
