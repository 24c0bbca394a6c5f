import { readdir } from 'node:fs/promises';
import { join } from 'node:path';

const LITTER = new Set(['.git', '__pycache__', '.DS_Store']);

interface SkillFile {
  path: string;
  /** False for a link, a pipe or a device. */
  isRegular: boolean;
}

/** The first `limit` entries under a skill's folder, the shallowest first. It follows no link. */
export async function filesOf(root: string, limit: number): Promise<SkillFile[]> {
  const files: SkillFile[] = [];
  const folders = [''];
  for (const folder of folders) {
    const entries = await readdir(join(root, folder), { withFileTypes: true });
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      if (LITTER.has(entry.name)) continue;
      if (entry.isDirectory()) folders.push(`${folder}${entry.name}/`);
      else if (files.push({ path: folder + entry.name, isRegular: entry.isFile() }) === limit) return files;
    }
  }
  return files;
}
