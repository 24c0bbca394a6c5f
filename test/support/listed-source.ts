import { Source } from '../../apps/runner/src/validation/source.js';

/** A version of a project's source that holds just these files. */
export class ListedSource extends Source {
  constructor(private readonly files: Record<string, string>) {
    super();
  }
  protected async bytes(path: string) {
    return path in this.files ? Buffer.from(this.files[path]) : undefined;
  }
  protected async list() {
    return Object.keys(this.files);
  }
}
