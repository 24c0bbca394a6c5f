import { App, applyDocumentTheme } from '@modelcontextprotocol/ext-apps';
import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../shared/actions.js';

export const app = new App({ name: 'Farhand', version: '1' }, {}, { autoResize: true });

export interface Selection {
  project?: string;
  session_id?: string;
}

type Envelope =
  { success: true; output: unknown } | { success: false; output: { state_changed: boolean | null }; error: string };

/** The server answered, and changed nothing. After any other failure, nobody knows what it did. */
export class Refused extends Error {}

interface HostResult {
  structuredContent?: unknown;
  content?: { type: string; text?: string }[];
}

/** Some hosts drop `structuredContent` on its way to an App, so the server sends the same as text. */
function envelopeOf({ structuredContent, content }: HostResult): Envelope | undefined {
  if (structuredContent) return structuredContent as Envelope;
  try {
    const sent = JSON.parse(content?.find(({ type }) => type === 'text')?.text ?? '') as Envelope | null;
    return typeof sent?.success === 'boolean' ? sent : undefined;
  } catch {
    return undefined;
  }
}

function outputOf(result: HostResult): unknown {
  const envelope = envelopeOf(result);
  if (envelope?.success) return envelope.output;
  if (!envelope) throw new Error('The host passed on no data.');
  throw new (envelope.output.state_changed === false ? Refused : Error)(envelope.error);
}

export async function callTool<Output>(name: string, args: object): Promise<Output> {
  return outputOf(await app.callServerTool({ name, arguments: { ...args } })) as Output;
}

/** Connects to the host, and resolves with what the tool that opened the App selected. */
export async function mount(): Promise<Selection> {
  const opened = new Promise<HostResult>((resolve) => app.addEventListener('toolresult', resolve));
  app.addEventListener('hostcontextchanged', ({ theme }) => theme && applyDocumentTheme(theme));
  await app.connect();
  const theme = app.getHostContext()?.theme;
  if (theme) applyDocumentTheme(theme);
  const { project, session_id } = outputOf(await opened) as Selection;
  return { project, session_id };
}

const QUICKEST_MS = 2000;
const SLOWEST_MS = 30_000;

interface Polled<Output> {
  data?: Output;
  problem?: string;
  reload: () => void;
}

/** A tool's answer, asked for again more and more slowly while it stays the same, since old cards stay in a chat. */
export function usePolled<Output>(tool: string, args: object): Polled<Output> {
  const [state, setState] = useState<Omit<Polled<Output>, 'reload'>>({});
  const [round, setRound] = useState(0);
  const last = useRef('');
  useEffect(() => {
    const loop = { isOver: false, timer: 0 };
    const poll = async (restMs: number): Promise<void> => {
      const next = await callTool<Output>(tool, args).then(
        (data) => ({ data }),
        (error: unknown) => ({ problem: messageOf(error) }),
      );
      if (loop.isOver) return;
      setState(({ data }) => ({ data, ...next }));
      const isSame = last.current === (last.current = JSON.stringify(next));
      const wait = isSame ? Math.min(restMs * 1.3, SLOWEST_MS) : QUICKEST_MS;
      const again = (): void => void (document.hidden ? (loop.timer = setTimeout(again, QUICKEST_MS)) : poll(wait));
      loop.timer = setTimeout(again, wait);
    };
    void poll(QUICKEST_MS);
    return () => {
      loop.isOver = true;
      clearTimeout(loop.timer);
    };
  }, [tool, JSON.stringify(args), round]);
  return { ...state, reload: () => setRound((count) => count + 1) };
}
