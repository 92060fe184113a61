#include "worker/board.h"

#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/shm.h>

static struct board *attach(int id) {
    void *address = shmat(id, NULL, 0);
    return (intptr_t)address == -1 ? NULL : address;
}

struct board *board_make(uint64_t run_id, int *id) {
    // A segment that could not be removed would outlive the run.
    bool may_remove = shmctl(-1, IPC_RMID, NULL) != 0 && errno == EINVAL;
    *id = may_remove ? shmget(IPC_PRIVATE, sizeof(struct board), 0600) : -1;
    if (*id < 0)
        return NULL;
    struct board *board = attach(*id);
    shmctl(*id, IPC_RMID, NULL);
    if (board)
        board->run_id = run_id;
    return board;
}

struct board *board_make_nameless(uint64_t run_id) {
    struct board *board =
        mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (board == MAP_FAILED)
        return NULL;
    board->run_id = run_id;
    return board;
}

// The id may have passed to another segment, or mean another in this namespace.
struct board *board_join(int id, uint64_t run_id) {
    struct shmid_ds segment;
    if (shmctl(id, IPC_STAT, &segment) != 0 || segment.shm_segsz != sizeof(struct board) ||
        !(segment.shm_perm.mode & SHM_DEST))
        return NULL;
    struct board *board = attach(id);
    if (!board || board->run_id == run_id)
        return board;
    shmdt(board);
    return NULL;
}

uint64_t board_post(struct board *board, const struct posting *posting) {
    uint64_t count = atomic_fetch_add(&board->count, 1);
    struct place *place = &board->places[count % BOARD_PLACES];
    atomic_store(&place->number, 0);
    atomic_thread_fence(memory_order_release); // pairs with read_place
    place->posting = *posting;
    atomic_store(&place->number, count + 1);
    return count;
}

static bool read_place(struct board *board, uint64_t index, struct posting *posting) {
    struct place *place = &board->places[index % BOARD_PLACES];
    bool was_whole = atomic_load(&place->number) == index + 1;
    *posting = place->posting;
    atomic_thread_fence(memory_order_acquire); // pairs with board_post
    return was_whole && atomic_load(&place->number) == index + 1;
}

bool board_read(struct board *board, uint64_t *seen_count, struct posting *posting) {
    uint64_t count = board ? atomic_load(&board->count) : 0;
    *seen_count = MAX(*seen_count, count - MIN(count, BOARD_PLACES));
    while (*seen_count < count) {
        bool is_whole = read_place(board, *seen_count, posting);
        if (!is_whole && *seen_count + 1 == count) // its sender is still at work
            break;
        ++*seen_count;
        if (is_whole)
            return true;
    }
    return false;
}
