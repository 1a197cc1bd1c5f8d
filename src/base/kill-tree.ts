// The script that a guard becomes when the process that set it has died. See `guardTree`.
import { signalTree } from './process-tree.js';

signalTree(Number(process.argv[2]), 'SIGKILL');
