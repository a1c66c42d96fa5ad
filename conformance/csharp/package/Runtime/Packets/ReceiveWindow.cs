using System;

namespace Tightwire
{
    /// <summary>Which recent packets have been received, and which kept (PACKET-WINDOW).</summary>
    internal sealed class ReceiveWindow
    {
        private const int Size = 128;
        private const int Lateness = 64;

        /// <summary>A ring over the `Size` numbers up to `Highest`.</summary>
        private readonly State[] states = new State[Size];

        public ReceiveWindow()
        {
            states[0] = State.Received;
        }

        private enum State : byte
        {
            Missing,
            Received,
            Kept
        }

        public long Highest { get; private set; }

        public bool IsLate(long number) => number + Lateness < Highest;

        public bool IsNew(long number) => number > Highest
                                          || (!IsLate(number)
                                              && states[number % Size] == State.Missing);

        public void Receive(long number)
        {
            for (long n = Math.Max(Highest + 1, number - Size); n < number; n++)
            {
                states[n % Size] = State.Missing;
            }
            Highest = Math.Max(Highest, number);
            states[number % Size] = State.Received;
        }

        public void Keep(long first, int count)
        {
            for (long n = first; n < first + count; n++)
            {
                if (Covers(n)) states[n % Size] = State.Kept;
            }
        }

        /// <summary>How many packets right before `number` are known to be kept.</summary>
        public int KeptRunBefore(long number)
        {
            long n = number - 1;
            while (Covers(n) && states[n % Size] == State.Kept) n--;
            return (int)(number - 1 - n);
        }

        /// <summary>Whether a packet strictly between the two may still come.</summary>
        public bool AwaitsBetween(long low, long high)
        {
            for (long n = Math.Max(low + 1, Highest - Lateness); n < high; n++)
            {
                if (IsNew(n)) return true;
            }
            return false;
        }

        private bool Covers(long number) => number >= 0 && number > Highest - Size;
    }
}
