using System;
using System.Collections.Generic;

namespace Tightwire
{
    /// <summary>What a server needs to open a channel, which the client hands back to it.</summary>
    internal struct Cookie
    {
        public const int Size = 24;

        public ulong Time, Nonce, PlanId;

        /// <summary>The cookie that a welcome or an opening starts with.</summary>
        public static Cookie Of(Bytes packet) => new Cookie {
            Time = Handshake.Word(packet, 0),
            Nonce = Handshake.Word(packet, 1),
            PlanId = Handshake.Word(packet, 2),
        };

        public int CompareTo(Cookie other)
        {
            if (Time != other.Time) return Time.CompareTo(other.Time);
            return Nonce != other.Nonce ? Nonce.CompareTo(other.Nonce)
                                        : PlanId.CompareTo(other.PlanId);
        }

        public void Write(ByteBuffer output)
        {
            output.AddLittleEndian(Time, 8);
            output.AddLittleEndian(Nonce, 8);
            output.AddLittleEndian(PlanId, 8);
        }
    }

    /// <summary>The packets that open and reset a link (LINK-HANDSHAKE).</summary>
    internal static class Handshake
    {
        public const int HelloSize = 75;
        public const int WelcomeSize = 58;
        public const int OpeningSize = 50;
        public const int HelloPlans = 7;
        private const int SealSize = 8;

        public static ulong Word(Bytes packet, int index) => packet.LittleEndian(1 + 8 * index, 8);

        /// <summary>
        /// The two words after the cookie: a welcome's secret, or an opening's token.
        /// </summary>
        public static Bytes AfterCookie(Bytes packet) => packet.Slice(1 + Cookie.Size, 16);

        /// <summary>A welcome's format version, or an opening's flags.</summary>
        public static byte Tail(Bytes packet) => packet[packet.Length - SealSize - 1];

        public static ulong PreferredPlan(Bytes welcome) => Word(welcome, 5);

        public static bool Lists(Bytes hello, ulong planId)
        {
            for (int i = 1; i <= HelloPlans; i++)
            {
                if (Word(hello, i) == planId) return true;
            }
            return false;
        }

        public static bool IsSealed(Bytes packet, int size, SipKey key) =>
            packet.Length == size
            && packet.LittleEndian(size - SealSize, SealSize)
                   == key.Hash(0, packet.Slice(0, size - SealSize));

        /// <summary>False if `id` names a plan that is not in the list. 0 names none.</summary>
        public static bool FindPlan(List<Plan> plans, ulong id, out Plan found)
        {
            found = null;
            foreach (Plan plan in plans)
            {
                if (plan.Id == id) found = plan;
            }
            return id == 0 || found != null;
        }

        public static void WriteHello(ByteBuffer output, ulong nonce, List<Plan> plans)
        {
            Start(output, Marker.Hello);
            output.AddLittleEndian(nonce, 8);
            for (int i = 0; i < HelloPlans; i++)
            {
                output.AddLittleEndian(i < plans.Count ? plans[i].Id : 0, 8);
            }
            output.Add(Limits.FormatVersion);
            output.Add(0);
            Seal(output, SipKey.Zero);
        }

        public static void WriteWelcome(ByteBuffer output, Cookie cookie, SipKey secret,
                                        ulong preferred)
        {
            Start(output, Marker.Welcome);
            cookie.Write(output);
            output.AddLittleEndian(secret.K0, 8);
            output.AddLittleEndian(secret.K1, 8);
            output.AddLittleEndian(preferred, 8);
            output.Add(Limits.FormatVersion);
            Seal(output, SipKey.Zero);
        }

        public static void WriteOpening(ByteBuffer output, Cookie cookie, Bytes token,
                                        bool replaces, SipKey secret)
        {
            Start(output, Marker.Opening);
            cookie.Write(output);
            output.Add(token);
            output.Add(replaces ? (byte)1 : (byte)0);
            Seal(output, secret);
        }

        public static void WriteReset(ByteBuffer output, Bytes packet)
        {
            Start(output, Marker.Reset);
            output.Add(Echo(packet));
        }

        /// <summary>Shorter than the packet, so that a reset cannot amplify an attack.</summary>
        public static Bytes Echo(Bytes packet) => packet.Last(Math.Min(8, packet.Length - 1));

        private static void Start(ByteBuffer output, byte marker)
        {
            output.Clear();
            output.Add(marker);
        }

        private static void Seal(ByteBuffer output,
                                 SipKey key) => output.AddLittleEndian(key.Hash(0, output.Content),
                                                                       SealSize);
    }
}
