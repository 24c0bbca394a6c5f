import { readFileSync } from 'node:fs';

export interface MountEntry {
  id: string;
  point: string;
  options: string[];
}

/** The mounts of a process's namespace, in the format of proc_pid_mountinfo(5). */
export function mountTable(pid: number): string {
  return readFileSync(`/proc/${pid}/mountinfo`, 'utf8');
}

export function entriesOf(table: string): MountEntry[] {
  return table.split('\n').flatMap((line) => {
    const [id = '', , , , point, options = ''] = line.split(' ');
    const unescaped = point?.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(parseInt(code, 8)));
    return unescaped === undefined ? [] : [{ id, point: unescaped, options: options.split(',') }];
  });
}

/** The id of the mount on which an open file lies. */
export function mountIdOf(descriptor: number): string | undefined {
  return /^mnt_id:\s*(\d+)/m.exec(readFileSync(`/proc/self/fdinfo/${descriptor}`, 'utf8'))?.[1];
}

/** A line of fstab(5), through which one run of `mount` makes many mounts. */
export function fstabLine(source: string, target: string, options: string, type = 'none'): string {
  const escaped = (field: string): string =>
    field.replace(/[ \t\n\r\\]/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`);
  return `${[source, target, type, options].map(escaped).join(' ')}\n`;
}
