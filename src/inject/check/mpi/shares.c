#include "inject/check/mpi/shares.h"

#include "core/base/hash.h"
#include "inject/check/mpi/validity/reductions.h"
#include "inject/mpi/entry/arguments.h"

#include <inttypes.h>

static bool is_base(const hd_shares *shares, heddle_mpi_function first, heddle_mpi_function last)
{
    return shares->call->description->base >= first && shares->call->description->base <= last;
}

static bool is_rooted(const hd_shares *shares)
{
    return heddle_mpi_has_arg(shares->call, HEDDLE_MPI_ARG_ROOT);
}

/* What a buffer holds for one peer. */
static hd_signature share_in(const hd_shares *shares, hd_direction side, int peer, bool *is_opaque)
{
    hd_mpi_buffer buffer = shares->buffers[side];
    if (!shares->has[side])
        return (hd_signature){0};
    *is_opaque |= !buffer.parts;
    if (!buffer.parts)
        return (hd_signature){0};
    buffer.repeats = 1;
    hd_mpi_part part = hd_mpi_buffer_part(&buffer, buffer.displacements_at < 0 ? 0 : peer);
    *is_opaque |= part.count < 0 || (part.count && !part.layout);
    return part.layout ? hd_signature_repeat(part.layout->signature, part.count)
                       : (hd_signature){0};
}

/* The sizes that MPI_Allgatherv and MPI_Reduce_scatter have every rank list. */
static uint64_t hash_counts(const hd_shares *shares, bool *is_opaque)
{
    const heddle_mpi_call *call = shares->call;
    uint64_t hash = 0;
    *is_opaque |= !shares->has[HD_RECEIVED] || !shares->buffers[HD_RECEIVED].parts;
    for (int rank = 0; !*is_opaque && rank < shares->comm->size; rank++)
        hash = hd_hash_pair(hash, call->description->base == HEDDLE_MPI_Allgatherv
                                      ? share_in(shares, HD_RECEIVED, rank, is_opaque).bytes
                                      : hd_mpi_count_arg(call, HEDDLE_MPI_ARG_RECV_COUNT, rank));
    return hash;
}

static void find_equal_share(hd_shares *shares)
{
    hd_piggyback *piggyback = &shares->common;
    heddle_mpi_function base = shares->call->description->base;
    hd_direction side =
        shares->has[HD_SENT] && base != HEDDLE_MPI_Allgatherv ? HD_SENT : HD_RECEIVED;
    piggyback->gives = share_in(shares, side, 0, &piggyback->is_opaque);
    piggyback->is_opaque |= !shares->has[side];
    if (base == HEDDLE_MPI_Reduce_scatter && side == HD_RECEIVED) {
        shares->buffers[side].count_index = 0;
        shares->buffers[side].summed = shares->comm->size;
        piggyback->gives = share_in(shares, side, 0, &piggyback->is_opaque);
    }
    if (base == HEDDLE_MPI_Allgatherv || base == HEDDLE_MPI_Reduce_scatter)
        piggyback->collective.counts = hash_counts(shares, &piggyback->is_opaque);
    piggyback->collective.takes = piggyback->gives;
}

void hd_shares_of(const heddle_mpi_call *call, const hd_mpi_comm *comm, hd_shares *shares)
{
    heddle_mpi_function base = call->description->base;
    *shares = (hd_shares){.call = call, .comm = comm, .pairwise = comm->inter};
    hd_piggyback *piggyback = &shares->common;
    *piggyback = (hd_piggyback){.kind = HD_PIGGYBACK_COLLECTIVE,
                                .rank = comm->rank,
                                .comm = comm->id,
                                .call = hd_remote_call_of(call)};
    if (is_rooted(shares) && !comm->inter)
        piggyback->collective.root = hd_mpi_int_arg(call, HEDDLE_MPI_ARG_ROOT);
    if (call->description->kind != HEDDLE_MPI_KIND_COLLECTIVE ||
        is_base(shares, HEDDLE_MPI_Neighbor_allgather, HEDDLE_MPI_Neighbor_alltoallw) ||
        (comm->inter &&
         is_base(shares, HEDDLE_MPI_Reduce_scatter, HEDDLE_MPI_Reduce_scatter_block)))
        return;
    for (hd_direction side = HD_SENT; side <= HD_RECEIVED; side++)
        shares->has[side] = hd_mpi_buffer_of(call, side, &shares->buffers[side]);
    if (heddle_mpi_has_arg(call, HEDDLE_MPI_ARG_OP) && (shares->has[0] || shares->has[1]))
        piggyback->collective.op = hd_reduction_number(heddle_mpi_arg(call, HEDDLE_MPI_ARG_OP));
    shares->pairwise |= base == HEDDLE_MPI_Gatherv || base == HEDDLE_MPI_Scatterv ||
                        is_base(shares, HEDDLE_MPI_Alltoallv, HEDDLE_MPI_Alltoallw);
    if (!shares->pairwise && base != HEDDLE_MPI_Barrier)
        find_equal_share(shares);
}

bool hd_shares_link(const hd_shares *shares, int peer)
{
    return !is_rooted(shares) || hd_mpi_is_root(shares->call, shares->comm) ||
           peer == hd_mpi_int_arg(shares->call, HEDDLE_MPI_ARG_ROOT);
}

hd_piggyback hd_shares_piggyback(const hd_shares *shares, int peer)
{
    hd_piggyback piggyback = shares->common;
    if (!shares->pairwise || !hd_shares_link(shares, peer))
        return piggyback;
    bool in_place = !shares->has[HD_SENT] && !is_rooted(shares);
    piggyback.gives =
        share_in(shares, in_place ? HD_RECEIVED : HD_SENT, peer, &piggyback.is_opaque);
    piggyback.collective.takes = share_in(shares, HD_RECEIVED, peer, &piggyback.is_opaque);
    /* Between the root and another rank, data flows one way only. */
    if (is_rooted(shares) && !shares->comm->inter && hd_mpi_is_root(shares->call, shares->comm))
        *(shares->call->description->base == HEDDLE_MPI_Gatherv ? &piggyback.gives
                                                                : &piggyback.collective.takes) =
            (hd_signature){0};
    return piggyback;
}

static const char *rule_for(hd_signature a, hd_signature b)
{
    return a.bytes == b.bytes ? "collective-type" : "collective-size";
}

void hd_shares_compare_own(const hd_shares *shares, hd_node_id path)
{
    const heddle_mpi_call *call = shares->call;
    if (shares->comm->inter || !shares->has[HD_SENT] || !shares->has[HD_RECEIVED] ||
        heddle_mpi_has_arg(call, HEDDLE_MPI_ARG_OP))
        return;
    bool is_opaque = false;
    hd_signature gives = share_in(shares, HD_SENT, shares->comm->rank, &is_opaque);
    hd_signature takes = share_in(shares, HD_RECEIVED, shares->comm->rank, &is_opaque);
    if (!is_opaque && !hd_signatures_match(gives, takes))
        hd_mismatch_at(path, HD_UNRELATED, rule_for(gives, takes),
                       "In %s a rank sends itself %s, but expects %s.", call->description->name,
                       hd_signature_in_words(gives).text, hd_signature_in_words(takes).text);
}

static hd_related beside(const hd_piggyback *other)
{
    hd_related related = hd_remote_call_related(&other->call, "the other call");
    related.event = hd_hash_pair(other->comm, other->number) | 1;
    return related;
}

static void compare_data(const hd_piggyback *own, const hd_piggyback *other, hd_node_id path)
{
    const char *name = hd_mpi_descriptions[own->call.function].name;
    bool gives_well = hd_signatures_match(own->gives, other->collective.takes);
    hd_signature mine = gives_well ? own->collective.takes : own->gives;
    hd_signature theirs = gives_well ? other->gives : other->collective.takes;
    if (!hd_signatures_match(mine, theirs))
        hd_mismatch_at(path, beside(other), rule_for(mine, theirs),
                       "The data of %s differs: %s in rank %d, but %s in rank %d.", name,
                       hd_signature_in_words(mine).text, own->call.rank,
                       hd_signature_in_words(theirs).text, other->call.rank);
    else if (own->collective.counts != other->collective.counts)
        hd_mismatch_at(path, beside(other), "collective-size",
                       "The recvcounts of %s differ between ranks %d and %d.", name, own->call.rank,
                       other->call.rank);
}

bool hd_shares_compare(const hd_piggyback *own, const hd_piggyback *other, hd_node_id path)
{
    const heddle_mpi_description *mine = &hd_mpi_descriptions[own->call.function];
    const heddle_mpi_description *theirs = &hd_mpi_descriptions[other->call.function];
    int rank = own->call.rank, other_rank = other->call.rank;
    uint8_t op = own->collective.op, other_op = other->collective.op;
    if (!hd_mpi_same_operation(own->call.function, other->call.function)) {
        hd_mismatch_at(path, beside(other), "collective-order",
                       "Collective %" PRIu64
                       " of a communicator is %s in rank %d, but %s in rank %d.",
                       own->number, mine->name, rank, theirs->name, other_rank);
        return false;
    }
    if (own->collective.root != other->collective.root)
        hd_mismatch_at(path, beside(other), "collective-root",
                       "The root of %s is %d in rank %d, but %d in rank %d.", mine->name,
                       own->collective.root, rank, other->collective.root, other_rank);
    else if (op && other_op && op != other_op)
        hd_mismatch_at(path, beside(other), "collective-op",
                       "The operation of %s is %s in rank %d, but %s in rank %d.", mine->name,
                       hd_reduction_name(op), rank, hd_reduction_name(other_op), other_rank);
    else if (!own->is_opaque && !other->is_opaque)
        compare_data(own, other, path);
    return true;
}
