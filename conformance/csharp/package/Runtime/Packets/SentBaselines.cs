namespace Tightwire
{
    /// <summary>The sender's baselines (BASE-CHOICE, BASE-RETIRE).</summary>
    internal sealed class SentBaselines : BaselineStore
    {
        public SentBaselines(int budget) : base(budget)
        {
        }

        /// <summary>The baseline for a frame in the body numbered `packet`, or null.</summary>
        public Baseline Choose(ulong stream, long packet)
        {
            Baseline newest = null;
            for (int i = held.Count - 1; i >= 0 && packet - held[i].Packet <= int.MaxValue; i--)
            {
                if (!held[i].IsAcknowledged) continue;
                if (held[i].Stream == stream) return held[i];
                newest = newest ?? held[i];
            }
            return newest;
        }

        public void Add(Frame frame, long id, ulong stream, long namedId)
        {
            Insert(frame, id, stream, namedId);
            Trim(false);
        }

        public void Acknowledge(long firstPacket, long lastPacket)
        {
            int index = LowerBound(Baseline.IdOf(firstPacket, 0));
            for (; index < held.Count && held[index].Packet <= lastPacket; index++)
            {
                Baseline acknowledged = held[index];
                if (acknowledged.IsAcknowledged) continue;
                acknowledged.IsAcknowledged = true;
                for (int older = LowerBound(acknowledged.Retires) - 1; older >= 0; older--)
                {
                    if (!acknowledged.WouldRetire(held[older])) continue;
                    DropAt(older);
                    index--;
                }
            }
        }
    }
}
