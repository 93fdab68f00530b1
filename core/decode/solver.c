/* Solves a path by its registers alone, and then with the frame slots that they lead to. */
#include "decode/solver.h"

void lm_solve(const struct lm_routine *routine, const struct lm_path *path, uint64_t start,
	      const struct lm_thread_state *state, struct lm_solution *solution)
{
	solution->routine = routine;
	solution->path = path;
	lm_solution_bind_registers(solution, start, state);
	lm_solution_propagate(solution);
	if (!lm_solution_bind_slots(solution, state))
		return;
	lm_solution_propagate(solution);
	if (lm_solution_slots_are_aliased(solution)) {
		lm_solution_bind_registers(solution, start, state);
		lm_solution_propagate(solution);
	}
}
