namespace Tightwire
{
    /// <summary>
    /// The receiver's baselines (BASE-RETIRE). A retired one is only marked, because a packet that
    /// is still on its way may name it.
    /// </summary>
    internal sealed class ReceivedBaselines : BaselineStore
    {
        public ReceivedBaselines(int budget) : base(budget)
        {
        }

        public void Add(Frame frame, long id, ulong stream, long namedId)
        {
            Baseline added = Insert(frame, id, stream, namedId);
            for (int i = held.Count - 1; i >= 0; i--)
            {
                Baseline other = held[i];
                if (other.Stream != stream || other == added) continue;
                if (other.Id < id)
                {
                    if (other.Mark == 0 && added.WouldRetire(other)) other.Mark = added.Packet;
                }
                else if (other.WouldRetire(added))
                {
                    added.Mark = other.Packet;
                }
                else if (added.Mark == 0)
                {
                    added.Mark = other.Mark;
                }
            }
            Trim(false);
            Trim(true);
        }

        public void DropRetired(ReceiveWindow window)
        {
            for (int i = held.Count - 1; i >= 0; i--)
            {
                if (held[i].Mark != 0 && !window.AwaitsBetween(held[i].Packet, held[i].Mark))
                {
                    DropAt(i);
                }
            }
        }
    }
}
