using System.Collections.Generic;

namespace Tightwire
{
    /// <summary>A whole body, and the packets that it came in.</summary>
    internal struct ReceivedBody
    {
        public Bytes Bytes;

        /// <summary>The number and the width of the first packet.</summary>
        public long Number;
        public int Width;
        public int Packets;
    }

    internal enum FragmentResult
    {
        Rejected,

        /// <summary>It waits for the others, or they make no sound body and are dropped.</summary>
        Taken,
        Joined,
    }

    /// <summary>Joins the fragments of split bodies (PACKET-SPLIT).</summary>
    internal sealed class Reassembly
    {
        public const int HeaderSize = 3;
        private const int MaxWaitingBytes = 196608;
        private const int MaxBodyBytes = 65523;

        private readonly Workspace work;
        private readonly ReceiveWindow window;

        /// <summary>By ascending number.</summary>
        private readonly List<Fragment> waiting = new List<Fragment>();
        private int waitingBytes;

        public Reassembly(Workspace work, ReceiveWindow window)
        {
            this.work = work;
            this.window = window;
        }

        /// <summary>Takes a fragment. If that completes a body, `body` becomes the whole.</summary>
        public FragmentResult Add(ref ReceivedBody body)
        {
            if (body.Bytes.Length <= HeaderSize) return FragmentResult.Rejected;
            int index = body.Bytes[1], count = body.Bytes[2];
            if (index >= count || index >= body.Number) return FragmentResult.Rejected;
            Bytes part = body.Bytes.From(HeaderSize);
            while (waiting.Count > 0
                   && (waitingBytes + part.Length > MaxWaitingBytes
                       || window.IsLate(waiting[0].First + waiting[0].Count - 1)))
            {
                RemoveAt(0);
            }
            long first = body.Number - index;
            int start = Store(part,
                              new Fragment {
                                  Number = body.Number,
                                  First = first,
                                  Count = count,
                                  Width = body.Width,
                              })
                        - index;

            // The numbers are distinct and in order, so if both ends are there, all are.
            bool complete = start >= 0 && start + count <= waiting.Count
                            && waiting[start].Number == first
                            && waiting[start + count - 1].Number == first + count - 1;
            return complete ? Join(start, count, out body) : FragmentResult.Taken;
        }

        /// <summary>Returns the fragment's place in the list.</summary>
        private int Store(Bytes part, Fragment fragment)
        {
            fragment.Part = work.Frames.Bytes.Rent(part.Length);
            fragment.Length = part.Length;
            part.CopyTo(fragment.Part, 0);
            int place = waiting.Count;
            while (place > 0 && waiting[place - 1].Number > fragment.Number) place--;
            waiting.Insert(place, fragment);
            waitingBytes += part.Length;
            return place;
        }

        private FragmentResult Join(int start, int count, out ReceivedBody body)
        {
            Fragment head = waiting[start];
            bool agree = true;
            work.Joined.Clear();
            for (int i = 0; i < count; i++)
            {
                Fragment fragment = waiting[start];
                agree &= fragment.First == head.Number && fragment.Count == count;
                work.Joined.Add(new Bytes(fragment.Part, 0, fragment.Length));
                RemoveAt(start);
            }
            body = new ReceivedBody {
                Bytes = work.Joined.Content,
                Number = head.Number,
                Width = head.Width,
                Packets = count,
            };
            bool sound = agree && work.Joined.Length <= MaxBodyBytes;
            return sound ? FragmentResult.Joined : FragmentResult.Taken;
        }

        private void RemoveAt(int index)
        {
            Fragment fragment = waiting[index];
            waitingBytes -= fragment.Length;
            work.Frames.Bytes.Return(ref fragment.Part);
            waiting.RemoveAt(index);
        }

        private struct Fragment
        {
            public long Number, First;
            public int Count, Width, Length;
            public byte[] Part;
        }
    }
}
