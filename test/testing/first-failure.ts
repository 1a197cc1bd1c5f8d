/** Plays seeds from 1 up, and gives the first failure whose first line matches `cause`. */
export async function firstFailure(play, seeds: number, cause = /./) {
  for (let seed = 1; seed <= seeds; seed++) {
    const { failure } = await play(seed);
    if (failure && cause.test(failure.split('\n')[0])) return failure;
  }
}
