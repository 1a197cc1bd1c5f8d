/** The request is for a task or callback that the loaded DAG does not have. */
export class UnknownWork extends Error {
  override readonly name = 'UnknownWork';
}
