using System;

namespace Tightwire
{
    /// <summary>When to acknowledge, and what (ACK-STATE, ACK-SEND).</summary>
    internal sealed class AckState
    {
        private const long Delay = 100 * Time.Millisecond;

        private long newest;
        private int newestWidth;
        private long unreported, waiting;
        private bool news, needsRun;
        private ulong lastStream;

        /// <summary>When to send an empty body, unless another packet goes first.</summary>
        public long Due = Time.Never;

        public void NoteRemembered() => needsRun = true;

        public void NoteFrame(ulong stream)
        {
            needsRun |= news && stream != lastStream;
            news = true;
            lastStream = stream;
        }

        public void NoteKeptBody(long now, ReceivedBody body, bool holdsPieces)
        {
            if (body.Number > newest)
            {
                newest = body.Number;
                newestWidth = body.Width;
            }
            unreported += body.Packets;
            if (holdsPieces) waiting += body.Packets;
            if (news) Due = Math.Min(Due, now + Delay);
            if (waiting >= (news ? 8 : 24)) Due = now;
        }

        /// <summary>
        /// Puts an acknowledgement in the header, if this packet should carry one.
        /// </summary>
        public void Fill(ref Header header, bool bodyIsEmpty, ReceiveWindow window)
        {
            bool wanted = bodyIsEmpty || Due != Time.Never || unreported >= 16
                          || (unreported != 0 && newestWidth != 0);
            header.AckWidth = newest != 0 && wanted ? newestWidth : Header.NoAck;
            if (header.AckWidth == Header.NoAck) return;
            header.Ack = newest;
            header.Run = needsRun && unreported > 1 ? window.KeptRunBefore(newest) : 0;
        }

        public void NoteSent(Header header)
        {
            Due = Time.Never;
            if (header.AckWidth == Header.NoAck) return;
            unreported = waiting = 0;
            news = needsRun = false;
        }
    }
}
