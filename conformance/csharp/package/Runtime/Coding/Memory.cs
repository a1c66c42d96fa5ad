namespace Tightwire
{
    internal enum Advice
    {
        Literal,
        Recall,
        Remember
    }

    /// <summary>
    /// Long values that both ends of a direction have seen, in slots picked by hash.
    /// </summary>
    internal sealed class Memory
    {
        public const int SlotBits = 9;
        public const int LongestValue = 128;
        private const int SlotCount = 1 << SlotBits;
        private const int RecallGuard = 128;

        // Made on the first write, since many plans never use them.
        private Slot[] slots;
        private byte[] values;
        private int pendingCount;

        private enum State : byte
        {
            Empty,
            Pending,
            Acknowledged,
            Lost
        }

        public static int SlotOf(Bytes value) => (int)(SipKey.Zero.Hash(0, value)
                                                       & (SlotCount - 1));

        /// <summary>MEMORY-ADVICE, for the sender.</summary>
        public Advice Advise(Bytes value, long packet, out int index)
        {
            index = SlotOf(value);
            if (slots == null || slots[index].State == State.Empty) return Advice.Remember;
            Slot slot = slots[index];
            if (slot.State == State.Pending) return Advice.Literal;
            if (slot.State == State.Acknowledged && ValueAt(index).SameAs(value))
            {
                slots[index].RecalledBy = packet;
                return Advice.Recall;
            }
            bool inUse = slot.RecalledBy != 0 && packet - slot.RecalledBy <= RecallGuard;
            return inUse ? Advice.Literal : Advice.Remember;
        }

        /// <summary>For the receiver. False if the recall is rejected.</summary>
        public bool Recall(int index, int length, long packet, out Bytes value)
        {
            bool found = slots != null && slots[index].State != State.Empty
                         && slots[index].WrittenBy < packet && slots[index].Length == length;
            value = found ? ValueAt(index) : Bytes.Empty;
            return found;
        }

        public void Write(BytesList remembered, long packet)
        {
            for (int i = 0; i < remembered.Count; i++) Write(remembered[i], packet);
        }

        public void Acknowledge(long first, long last)
        {
            for (int i = 0; i < SlotCount && pendingCount > 0; i++)
            {
                if (slots[i].State != State.Pending || slots[i].WrittenBy > last) continue;
                slots[i].State = slots[i].WrittenBy >= first ? State.Acknowledged : State.Lost;
                pendingCount--;
            }
        }

        private void Write(Bytes value, long packet)
        {
            if (slots == null)
            {
                slots = new Slot[SlotCount];
                values = new byte[SlotCount * LongestValue];
            }
            int index = SlotOf(value);
            if (slots[index].WrittenBy > packet) return;
            if (slots[index].State != State.Pending) pendingCount++;
            slots[index] =
                new Slot { State = State.Pending, Length = value.Length, WrittenBy = packet };
            value.CopyTo(values, index * LongestValue);
        }

        private Bytes ValueAt(int index)
        {
            return new Bytes(values, index * LongestValue, slots[index].Length);
        }

        private struct Slot
        {
            public long WrittenBy, RecalledBy;
            public int Length;
            public State State;
        }
    }
}
