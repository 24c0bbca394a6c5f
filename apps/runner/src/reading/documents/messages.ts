/** The pages of a PDF and the cells of a notebook are its sections. They count from 1. */
export interface Request {
  kind: 'pdf' | 'notebook';
  /** Of a notebook. */
  encoding?: string;
  first: number;
  last: number;
  /** Sections are read as far as this line of their text, and then for `length` more characters. */
  startLine: number;
  length: number;
  /** How much text to send on each side of a cut, so that a secret across it can be recognised. */
  margin: number;
}

/** Only the text between `from` and `to` is shown. */
export interface Part {
  text: string;
  from?: number;
  to?: number;
}

export interface Sections {
  total: number;
  read(number: number): Part[] | Promise<Part[]>;
}

export type Answer = { total: number; sections: Part[][] } | { unreadable: string } | { exceeded: string };

/** Its message ends the sentence "The file …". */
export class Unreadable extends Error {}
