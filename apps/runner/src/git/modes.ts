export const LINK_MODE = '120000';
export const SUBMODULE_MODE = '160000';

/** Whether Git's mode is that of a plain file, executable or not. */
export function isFileMode(mode: string): boolean {
  return mode.startsWith('100');
}
