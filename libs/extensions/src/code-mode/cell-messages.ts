export interface CellOrder {
  source: string;
  /** Of the text, as JSON. */
  maxTextBytes: number;
}

export type CellFault = 'script' | 'memory' | 'calls' | 'arguments';

export type FromCell =
  | { type: 'started' }
  | { type: 'text'; text: string; cut: boolean }
  | { type: 'call'; id: number; name: string; json: string }
  | { type: 'ended'; fault?: CellFault; message?: string };

/** The result of a call, as JSON. */
export interface ToCell {
  id: number;
  json: string;
}
