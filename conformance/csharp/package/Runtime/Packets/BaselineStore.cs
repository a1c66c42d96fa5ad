using System.Collections.Generic;

namespace Tightwire
{
    /// <summary>A frame that later ones may be coded against.</summary>
    internal sealed class Baseline
    {
        public const long NoId = 0;

        public Frame Frame;
        public long Id;
        public ulong Stream;
        public long Weight;

        /// <summary>It retires the frames of its stream below this id.</summary>
        public long Retires;

        /// <summary>At the sender.</summary>
        public bool IsAcknowledged;

        /// <summary>At the receiver: the packet that retired it, or 0.</summary>
        public long Mark;

        public long Packet => Id / Limits.Pieces;

        public int Piece => (int)(Id % Limits.Pieces);

        public static long IdOf(long packet, int piece) => packet * Limits.Pieces + piece;

        public bool WouldRetire(Baseline other) => other.Stream == Stream && other.Id < Retires;
    }

    /// <summary>
    /// The baselines of one direction at one end, by ascending id. It owns their frames.
    /// </summary>
    internal abstract class BaselineStore
    {
        private const int MaxCount = 2048;

        protected readonly List<Baseline> held = new List<Baseline>();

        private readonly Stack<Baseline> spare = new Stack<Baseline>();
        private readonly int budget;

        protected BaselineStore(int budget)
        {
            this.budget = budget;
        }

        /// <summary>Null if that frame is not held.</summary>
        public Baseline Find(long id)
        {
            int index = LowerBound(id);
            return index < held.Count && held[index].Id == id ? held[index] : null;
        }

        /// <summary>The index of the first baseline whose id is `id` or more.</summary>
        protected int LowerBound(long id)
        {
            int low = 0, high = held.Count;
            while (low < high)
            {
                int middle = (low + high) / 2;
                if (held[middle].Id < id)
                    low = middle + 1;
                else
                    high = middle;
            }
            return low;
        }

        /// <summary>`namedId` is the baseline that the frame's piece named.</summary>
        protected Baseline Insert(Frame frame, long id, ulong stream, long namedId)
        {
            Baseline added = spare.Count > 0 ? spare.Pop() : new Baseline();
            added.Frame = frame;
            added.Id = id;
            added.Stream = stream;
            added.Weight = FrameMeasures.Weight(frame);
            Baseline named = Find(namedId);
            added.Retires = named != null && named.Stream == stream ? namedId : Baseline.NoId;
            added.IsAcknowledged = false;
            added.Mark = 0;
            held.Insert(LowerBound(id), added);
            return added;
        }

        protected void DropAt(int index)
        {
            held[index].Frame.Release();
            spare.Push(held[index]);
            held.RemoveAt(index);
        }

        /// <summary>BASE-BUDGET, for either the marked frames or the others.</summary>
        protected void Trim(bool marked)
        {
            long weight = 0;
            int count = 0;
            for (int i = held.Count - 1; i >= 0; i--)
            {
                if ((held[i].Mark != 0) != marked) continue;
                weight += held[i].Weight;
                if (weight > budget || ++count > MaxCount) DropAt(i);
            }
        }
    }
}
