#pragma once

#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/atom.hpp>
#include <caf/typed_actor.hpp>
#include <optional>
#include <string>

#include "model/failure.h"
#include "model/mark.h"
#include "state/credit.h"

// The typed interface of every actor. Messages never leave the process, so none needs a serializer.

namespace millrace {

/// Empty for success.
using Outcome = std::optional<Failure>;

using StartAtom = caf::atom_constant<caf::atom("start")>;
using StopAtom = caf::atom_constant<caf::atom("stop")>;
using CommitAtom = caf::atom_constant<caf::atom("commit")>;
using SyncAtom = caf::atom_constant<caf::atom("sync")>;
using EndedAtom = caf::atom_constant<caf::atom("ended")>;

}  // namespace millrace

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(millrace::BatchPtr)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(millrace::Mark)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(millrace::MarkUpdate)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(millrace::Outcome)

namespace millrace {

/// A decoder or a mapper: fills its part of a batch and passes it on.
using StageActor = caf::typed_actor<caf::reacts_to<BatchPtr>>;

/// Reads from this mark until the source ends or the credit is closed, then exits.
using ReaderActor = caf::typed_actor<caf::reacts_to<StartAtom, Mark>>;

using SinkActor = StageActor::extend<
    /// Opens the sink, given the stored mark.
    caf::reacts_to<StartAtom, Mark>,
    /// To itself: every batch that was waiting has been written.
    caf::reacts_to<CommitAtom>>;

using CheckpointActor = caf::typed_actor<
    /// A lane's newest acknowledged mark.
    caf::replies_to<caf::get_atom, std::string>::with<Mark>,
    /// A sink has committed; the mark is stored soon.
    caf::reacts_to<caf::put_atom, std::string, MarkUpdate>,
    /// Stores what has been acknowledged now.
    caf::replies_to<SyncAtom>::with<Outcome>,
    /// To itself: time to store.
    caf::reacts_to<caf::tick_atom>>;

using SupervisorActor = caf::typed_actor<
    /// Begins an attempt to run the lane.
    caf::reacts_to<StartAtom>,
    /// The sink is open, and the source resumes from this mark.
    caf::reacts_to<caf::open_atom, Mark>,
    /// The sink has closed.
    caf::reacts_to<EndedAtom, Outcome>,
    /// To itself: time to see whether the sink is stuck.
    caf::reacts_to<caf::tick_atom>,
    /// Finish the commit in hand, and end.
    caf::reacts_to<StopAtom>>;

}  // namespace millrace
