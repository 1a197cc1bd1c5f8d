/** A fault in a definition. */
export interface Fault {
  file?: string;
  dagId?: string;
  taskId?: string;
  cause: string;
  fix: string;
}
