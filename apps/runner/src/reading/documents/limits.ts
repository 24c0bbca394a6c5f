const MIB = 1024 * 1024;

export const MAX_DOCUMENT_MIB = 64;
export const MAX_DOCUMENT_BYTES = MAX_DOCUMENT_MIB * MIB;
export const MAX_MEMORY_MIB = 512;
export const MAX_MEMORY_BYTES = MAX_MEMORY_MIB * MIB;
export const MAX_SECONDS = 15;
/** The signal by which the reading process ends at that time. Any other means that it ran out of memory. */
export const OUT_OF_TIME = 'SIGALRM';
