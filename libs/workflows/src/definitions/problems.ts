import { DomainError } from '@farhand/protocol';

const SHOWN = 5;

export interface Site {
  /** Under the root. */
  file: string;
  line: number;
}

export interface Problem extends Site {
  detail: string;
  /** It is about a fragment, which has a guard of its own. */
  ofFragment?: boolean;
}

export function describeProblem({ file, line, detail }: Problem): string {
  return `${file}:${line}: ${detail}`;
}

export class DefinitionError extends DomainError {
  constructor(readonly problems: Problem[]) {
    const more = problems.length > SHOWN ? `; and ${problems.length - SHOWN} more` : '';
    super(
      'workflow_invalid',
      `${problems.slice(0, SHOWN).map(describeProblem).join('; ')}${more}.`,
      'Correct the definition; `farhand workflow check` lists all that is wrong.',
    );
  }
}

/** The result of `load`, or else its problems. */
export function attempt<Loaded>(load: () => Loaded): Loaded | DefinitionError {
  try {
    return load();
  } catch (error) {
    if (error instanceof DefinitionError) return error;
    throw error;
  }
}
