using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

namespace Tightwire
{
    /// <summary>A plan's entropy tables, and the maps from contexts to them (PLAN-3).</summary>
    internal sealed class EntropyModel
    {
        private const int MaxMaps = 4096;

        /// <summary>The maps end to end.</summary>
        private readonly EntropyTable[] byContext;

        public EntropyModel(int[][] frequencies, Bytes[] maps)
        {
            PlanException.Require(frequencies.Length >= 1 && frequencies.Length <= 256,
                                  "the tables");
            EntropyTable[] tables = Array.ConvertAll(frequencies, list => new EntropyTable(list));
            PlanException.Require(tables[0].Frequencies[0] == EntropyTable.States, "table 0");
            byContext = new EntropyTable[Math.Min(maps.Length, MaxMaps) * Context.Count];
            int next = 0;
            foreach (Bytes map in maps)
            {
                PlanException.Require(map.Length == Context.Count, "a context map's size");
                for (int i = 0; i < map.Length; i++)
                {
                    PlanException.Require(map[i] < tables.Length, "no such table");
                    if (next < byContext.Length) byContext[next++] = tables[map[i]];
                }
            }
        }

        public bool HasMap(int map) => map < byContext.Length / Context.Count;

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public EntropyTable Table(int map, int context) => byContext[map * Context.Count + context];
    }

    /// <summary>CODE-TABLE.</summary>
    internal sealed class EntropyTable
    {
        public const int States = 256;

        public readonly int[] Frequencies = new int[Symbol.Count];

        /// <summary>For the decoder, by state.</summary>
        public readonly Step[] Steps = new Step[States];

        /// <summary>For the encoder: the state at `FirstPlaces[symbol] + rank`.</summary>
        public readonly byte[] PlaceStates = new byte[States];
        public readonly int[] FirstPlaces = new int[Symbol.Count];

        public EntropyTable(int[] listed)
        {
            long total = 0;
            foreach (int frequency in listed) total += frequency;
            PlanException.Require(listed.Length <= Symbol.Count && total == States, "frequencies");
            listed.CopyTo(Frequencies, 0);

            var places = new List<Place>();
            for (int symbol = 0; symbol < Symbol.Count; symbol++)
            {
                FirstPlaces[symbol] = places.Count;
                for (int rank = 0; rank < Frequencies[symbol]; rank++)
                {
                    places.Add(new Place { Symbol = symbol, Rank = rank });
                }
            }
            places.Sort(Compare);
            for (int state = 0; state < States; state++)
            {
                Place place = places[state];
                int x = Frequencies[place.Symbol] + place.Rank, bits = 9 - Cell.Length((uint)x);
                Steps[state] = new Step {
                    Symbol = (byte)place.Symbol,
                    Bits = (byte)bits,
                    Next = (byte)((x << bits) - States),
                };
                PlaceStates[FirstPlaces[place.Symbol] + place.Rank] = (byte)state;
            }
        }

        private int Compare(Place a, Place b)
        {
            int order =
                (2 * a.Rank + 1) * Frequencies[b.Symbol] - (2 * b.Rank + 1) * Frequencies[a.Symbol];
            return order != 0 ? order : a.Symbol - b.Symbol;
        }

        public struct Step
        {
            public byte Symbol, Bits, Next;
        }

        private struct Place
        {
            public int Symbol, Rank;
        }
    }
}
